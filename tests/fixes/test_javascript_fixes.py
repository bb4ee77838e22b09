import pytest
from fix_cases import check_refused, check_safe, check_unsafe

SPAWN = 'import { spawn, fork } from "node:child_process";\n'
PINO = 'import pino from "pino";\n'
STORED = "«console→new console.Console(process.stderr)»"

SAFE = {
    "methods": 'console.«log→error»("é😀"); console?.«debug→error»(); console\n  .«info→error»();',
    "computed method": 'function f(l) { «console[l]→console.error»(l); }\nf("log");',
    "table": "«console→new console.Console(process.stderr)».table([]);",
    "owner under an alias": f"const c = {STORED};\nc.log(1);",
    "owner in a field": (
        f"class A {{ #log; constructor(o) {{ this.#log = o.log ?? {STORED}; }}\n"
        "go() { this.#log.info(1); this.#log.debug(2); } }\nnew A({}).go();"
    ),
    "method under its own name": "const t = { log: «console.log→console.error» };\nt.log(1);",
    "method in a table": "function f(t) { t.info(1); }\nf({ info: «console.log→console.error» });",
    "renamed member": "const { «log→error»: say } = console;\nsay(1); say(2);",
    "shorthand member": "const { «log→error: log» } = console;\nlog(1);",
    "bound": "const say = console.«log→error».bind(console);\nsay(1);",
    "exported alias": "export const say = console.log;\n«say→console.error»(1);",
    "alias with another use": "const say = console.log;\n«say→console.error»(1);\nvoid say;",
    "bound write": (
        "const w = process.«stdout→stderr».write.bind(process.«stdout→stderr»);\nw('a');"
    ),
    "imported": 'import { «stdout→stderr as stdout» } from "node:process";\nstdout.write("a");',
    "default": "function f(out = process.«stdout→stderr») { out.write('a'); }\nf();",
    "name in two scopes": (
        "const out = process.stdout;\nvoid out;\n"
        "function f() { const out = process.«stdout→stderr»; out.write('a'); }\nf();"
    ),
    "descriptor": 'import fs from "fs";\nfs.writeSync(«1→2», "a");',
    "all streams": SPAWN + 'spawn("a", { stdio: «"inherit"→["ignore", 2, 2]» });',
    "one stream": SPAWN + 'spawn("a", [], { stdio: ["pipe", «process.stdout→2», "pipe"] });',
    "arm": SPAWN + 'spawn("a", { stdio: x ? «"inherit"→["ignore", 2, 2]» : "pipe" });',
    "new options": SPAWN + 'fork("a"«→, { stdio: ["ignore", 2, 2, "ipc"] }»);',
    "options in a constant": SPAWN + 'const o = { stdio: [0, «1→2», 2] };\nspawn("a", [], o);',
    "execa": 'import { execa } from "execa";\nexeca("a", { stdio: «"inherit"→["ignore", 2, 2]» });',
    "pino": PINO
    + "pino(«→{}, pino.destination(2)»);\npino({ name: 'a' }«→, pino.destination(2)»);",
    "pino transport": (
        PINO + "pino({\n  transport: {\n    target: 'pino-pretty', // nice\n"
        "«→    options: { destination: 2 },\n»  },\n});"
    ),
    "transport in each arm": (
        PINO + "pino({ transport: x ? { target: 'pino-pretty'"
        "«→, options: { destination: 2 }» } : { target: 'pino/file'"
        "«→, options: { destination: 2 }» } });"
    ),
    "options of a type": (
        'import dotenv from "dotenv";\nconst o: { path: string } = { path: "a" };\n'
        "dotenv.config(«o→{ ...o, quiet: true }»);"
    ),
    "empty options": 'import dotenv from "dotenv";\ndotenv.config({«→ quiet: true »});',
    "shorthand option": (
        'import bunyan from "bunyan";\nexport const stream = process.stdout;\n'
        "bunyan.createLogger({ «stream→stream: process.stderr» });"
    ),
}

UNSAFE = {
    "launcher": SPAWN + 'spawn("npx", [cli], { stdio: «"inherit"→["ignore", 2, 2]» });',
    "group": 'console.«group→error»("a");',
    "options used twice": SPAWN + 'const o = { stdio: [0, «1→2», 2] };\nspawn("a", o);\nvoid o;',
    "options of the caller": (
        'import dotenv from "dotenv";\n'
        "function f(o) { dotenv.config(«o→{ ...o, quiet: true }»); }\nf({});"
    ),
}

REFUSED = {
    "patched write": (
        "const write = process.stdout.write.bind(process.stdout);\n"
        "process.stdout.write = (chunk) => write(chunk);\nwrite('a');"
    ),
    "transport in a spread": PINO + "pino({ ...{ transport: { target: 'pino-pretty' } } });",
    "transport of the caller": (
        PINO + "function f(o) { pino(o); }\nf({ transport: { target: 'pino-pretty' } });"
    ),
    "passed as a callback": 'import dotenv from "dotenv";\nPromise.resolve().then(dotenv.config);',
    "one of two functions": SPAWN + 'const run = x ? fork : other;\nrun("a");',
    "last use of a parameter": 'function f(level) { console[level](1); }\nf("log");',
    "word in a variable": SPAWN + 'const stdio = x ? "inherit" : "pipe";\nspawn("a", { stdio });',
    "word in constant options": SPAWN + 'const o = { stdio: "inherit" } as const;\nspawn("a", o);',
    "adapter in place of options": (
        'import { NestFactory } from "@nestjs/core";\nimport { adapter } from "elsewhere";\n'
        "await NestFactory.create(App, adapter);"
    ),
    "timer": 'console.time("a");\nconsole.timeEnd("a");',
    "options would be printed": "console.dir({}, { depth: 3 });",
    "would recurse": "console.error = (text) => console.log(text);\nconsole.error(1);",
    "logger of the caller": "function f(logger) { logger.info(1); }\nf(console);",
    "reassigned": "let say = console.error;\nsay = console.log;\nsay(1);",
    "hidden global": "export const say = console.log;\nfunction f(console) { say(1); }\nf(1);",
}


@pytest.mark.parametrize("name", SAFE)
def test_safe(workspace, name):
    check_safe(workspace, "ts", SAFE[name])


@pytest.mark.parametrize("name", UNSAFE)
def test_unsafe(workspace, name):
    check_unsafe(workspace, "ts", UNSAFE[name])


@pytest.mark.parametrize("name", REFUSED)
def test_not_offered(workspace, name):
    check_refused(workspace, "ts", REFUSED[name])
