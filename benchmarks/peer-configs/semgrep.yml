# What a team might write for itself: in each language, one rule for writes, loggers and children
# on stdout, and one for a tool's argument in a log call.
rules:
  - id: python-write
    languages: [python]
    severity: ERROR
    message: Reaches stdout or a log.
    paths: &paths
      exclude: [__tests__, dist, docs, examples, scripts, test, tests, conftest.py,
                "*.Tests", "*.spec.*", "*.test.*", "*_test.py", "test_*.py"]
    patterns:
      - pattern-either:
          - pattern: sys.stdout.write(...)
          - pattern: $P(..., file=sys.stdout, ...)
          - patterns:
              - pattern-either: [pattern: print(...), pattern: pprint.pprint(...)]
              - pattern-not: $P(..., file=$TO, ...)
              - pattern-not: $P(..., stream=$TO, ...)
  - id: python-logger
    languages: [python]
    severity: ERROR
    message: Reaches stdout or a log.
    paths: *paths
    patterns:
      - pattern-either:
          - pattern: logging.$SETUP(..., stream=sys.stdout, ...)
          - pattern: logging.StreamHandler(sys.stdout)
          - pattern: $LOGGER.add(sys.stdout, ...)
  - id: python-child
    languages: [python]
    severity: ERROR
    message: Reaches stdout or a log.
    paths: *paths
    patterns:
      - pattern-either:
          - pattern: os.system(...)
          - patterns:
              - pattern: subprocess.$START(...)
              - metavariable-regex: {metavariable: $START, regex: (Popen|call|check_call|run)$}
      - pattern-not: $CALL(..., capture_output=True, ...)
      - pattern-not: $CALL(..., stdout=$TO, ...)
  - id: python-payload
    languages: [python]
    severity: ERROR
    message: Reaches stdout or a log.
    paths: *paths
    patterns:
      - pattern-inside: "@$SERVER.tool(...)\ndef $TOOL(..., $DATA, ...): ..."
      - pattern: $LOGGER.$LEVEL(..., <... $DATA ...>, ...)
      - metavariable-regex: {metavariable: $LEVEL, regex: (debug|error|exception|info|warning)$}

  - id: node-write
    languages: [javascript, typescript]
    severity: ERROR
    message: Reaches stdout or a log.
    paths: *paths
    patterns:
      - pattern-either:
          - pattern: process.stdout.write(...)
          - patterns:
              - pattern: console.$LEVEL(...)
              - metavariable-regex: {metavariable: $LEVEL, regex: (debug|dir|info|log|table)$}
  - id: node-logger
    languages: [javascript, typescript]
    severity: ERROR
    message: Reaches stdout or a log.
    paths: *paths
    patterns:
      - pattern-either:
          - pattern: pino()
          - pattern: pino({...})
          - pattern: new $WINSTON.transports.Console(...)
      - pattern-not: "pino({transport: $TO})"
      - pattern-not: "new $WINSTON.transports.Console({stderrLevels: $LEVELS})"
  - id: node-child
    languages: [javascript, typescript]
    severity: ERROR
    message: Reaches stdout or a log.
    paths: *paths
    patterns:
      - pattern: '$START(..., {stdio: "inherit"}, ...)'
  - id: node-payload
    languages: [javascript, typescript]
    severity: ERROR
    message: Reaches stdout or a log.
    paths: *paths
    patterns:
      - pattern-inside: $SERVER.$ADD(..., async ($DATA, ...) => {...})
      - metavariable-regex: {metavariable: $ADD, regex: (registerTool|tool)$}
      - pattern: $LOGGER.$LEVEL(..., <... $DATA ...>, ...)
      - metavariable-regex: {metavariable: $LEVEL, regex: (debug|error|info|log|warn)$}

  - id: csharp-write
    languages: [csharp]
    severity: ERROR
    message: Reaches stdout or a log.
    paths: *paths
    patterns:
      - pattern-either:
          - pattern: Console.Out.$WRITE(...)
          - pattern: Console.Write(...)
          - pattern: Console.WriteLine(...)
  - id: csharp-logger
    languages: [csharp]
    severity: ERROR
    message: Reaches stdout or a log.
    paths: *paths
    patterns:
      - pattern-either:
          - pattern: $LOGGING.WriteTo.Console()
          - pattern: $LOGGING.AddConsole()
          - pattern: $LOGGING.AddSimpleConsole()
  - id: csharp-child
    languages: [csharp]
    severity: ERROR
    message: Reaches stdout or a log.
    paths: *paths
    patterns:
      - pattern-either:
          - pattern: Process.Start($PROGRAM, $ARGUMENTS)
          - pattern: Process.Start("...")
  - id: csharp-payload
    languages: [csharp]
    severity: ERROR
    message: Reaches stdout or a log.
    paths: *paths
    patterns:
      - pattern-inside: "[McpServerTool] $RESULT $TOOL(..., $TYPE $DATA, ...) { ... }"
      - pattern: $LOGGER.$LEVEL(..., <... $DATA ...>, ...)
      - metavariable-regex: {metavariable: $LEVEL, regex: Log}

  - id: go-write
    languages: [go]
    severity: ERROR
    message: Reaches stdout or a log.
    paths: *paths
    patterns:
      - pattern-either:
          - pattern: fmt.Print(...)
          - pattern: fmt.Printf(...)
          - pattern: fmt.Println(...)
          - pattern: os.Stdout.$WRITE(...)
  - id: go-logger
    languages: [go]
    severity: ERROR
    message: Reaches stdout or a log.
    paths: *paths
    patterns:
      - pattern-either:
          - pattern: $SINK(..., os.Stdout, ...)
          - pattern: zap.NewExample(...)
          - pattern: zerolog.NewConsoleWriter(...)
          - pattern: gorm.Open(...)
  - id: go-child
    languages: [go]
    severity: ERROR
    message: Reaches stdout or a log.
    paths: *paths
    patterns:
      - pattern-either:
          - pattern: $COMMAND.Stdout = os.Stdout
          - pattern: os.Stdout = $OTHER
  - id: go-payload
    languages: [go]
    severity: ERROR
    message: Reaches stdout or a log.
    paths: *paths
    patterns:
      - pattern-either:
          - pattern: $LOGGER.$LEVEL(..., <... $REQUEST.Params.Arguments ...>, ...)
          - pattern: $LOGGER.$LEVEL(..., <... $REQUEST.GetArguments() ...>, ...)
