version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nolintlint, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [rela] # ELF's relocations with addends
    errcheck:
      # A bufio.Writer keeps its first error, and Flush returns it.
      exclude-functions: [(*bufio.Writer).Write, (*bufio.Writer).WriteString]
    depguard:
      # Imports point down: cli > (mutation, emutest) > machine > (engine, program > objfile > source) > isa > ir.
      rules:
        guests:
          # Only a guest's own folders name it, and the few files that pick one.
          files:
            - "!$test"
            - "!**/internal/isa/{arm32,arm64,riscv,guests}/**"
            - "!**/internal/machine/linux/**"
            - "!**/internal/machine/baremetal/cpu.go"
            - "!**/internal/machine/baremetal/{armtrap,classic,cortexm,rv32}/**"
            - "!**/internal/emutest/{aarch32,aarch64,rv32,arches}/**"
          deny:
            - {pkg: goldrun/internal/isa/arm32, desc: go through the contract in package isa}
            - {pkg: goldrun/internal/isa/arm64, desc: go through the contract in package isa}
            - {pkg: goldrun/internal/isa/riscv, desc: go through the contract in package isa}
        ir:
          files: ["**/internal/ir/**", "**/internal/engine/{interp,jit,amd64,arm64,optimize}/**", "!$test"]
          deny:
            - {pkg: goldrun/internal/isa, desc: the IR and its back ends know nothing of instructions}
        files:
          files: ["**/internal/{ir,isa,engine}/**", "!$test"]
          deny:
            - {pkg: goldrun/internal/objfile, desc: the engine runs memory and knows no files}
            - {pkg: goldrun/internal/program, desc: the engine runs memory and knows no files}
        program:
          files: ["**/internal/{program,objfile,source}/**", "!$test"]
          deny:
            - {pkg: goldrun/internal/engine, desc: these only read binaries}
        below-machine:
          files: ["**/internal/{ir,isa,engine,program,objfile,source}/**", "!$test"]
          deny:
            - {pkg: goldrun/internal/machine, desc: imports point down}
        below-jobs:
          files: ["**/internal/{ir,isa,engine,program,objfile,source,machine}/**", "!$test"]
          deny:
            - {pkg: goldrun/internal/mutation, desc: imports point down}
            - {pkg: goldrun/internal/emutest, desc: imports point down}
        mutation:
          files: ["**/internal/mutation/**"]
          deny:
            - {pkg: goldrun/internal/emutest, desc: the two jobs never import each other}
        emutest:
          # The comparison with QEMU runs the mutators' output too.
          files: ["**/internal/emutest/**", "!**/aarch32/qemu_test.go"]
          deny:
            - {pkg: goldrun/internal/mutation, desc: the two jobs never import each other}
        cli:
          files: ["**/internal/**", "!**/internal/cli/**", "!$test"]
          deny:
            - {pkg: goldrun/internal/cli, desc: imports point down}
        flags:
          files: ["!**/internal/cli/**"]
          deny:
            - {pkg: github.com/spf13/cobra, desc: only cli knows the command line; take a spec}
            - {pkg: github.com/spf13/pflag, desc: only cli knows the command line; take a spec}
        unsafe:
          files: ["!**/internal/engine/native/**"]
          deny:
            - {pkg: unsafe, desc: unsafe and assembly stay in engine/native}
formatters:
  enable: [gofmt]
