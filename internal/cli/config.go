package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"goldrun/internal/hostpath"
	"goldrun/internal/mutation/spec"
	"goldrun/internal/option"
	"goldrun/internal/shell"
	"goldrun/internal/textfile"
)

const (
	defaultConfig = "goldrun.toml"
	configFormat  = 1
)

// readConfig reads a goldrun.toml. Its keys are the names of the flags, and `programs`, `args` and
// `[[test]]`.
func readConfig(path string) (*configTable, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	var keys map[string]any
	if _, err := toml.Decode(text, &keys); err != nil {
		var syntax toml.ParseError
		if errors.As(err, &syntax) {
			// The message also has one where it spells out an invisible character.
			if strings.Contains(syntax.Message, `\`) && strings.Contains(text, `\`) {
				syntax.Message += "; " + backslashAdvice
			}
			return nil, fmt.Errorf("%s:%d: %s", path, syntax.Position.Line, syntax.Message)
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	config, err := readTable(keys, newCampaignFlags().mutateOptions())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// configTable is the top of the file, or one test.
type configTable struct {
	name     string
	programs []string
	args     []string
	texts    option.Texts
	tests    []*configTable
}

// testsWith returns the file's tests. Programs may be globs, which are resolved in the current folder.
func (t *configTable) testsWith(shared spec.Setup) (tests []spec.Test, err error) {
	if t.tests == nil {
		return forPrograms(spec.Test{Name: t.name, Args: t.args, Setup: shared}, t.programs), nil
	}
	for index, own := range t.tests {
		test, programs := spec.Test{Name: own.name, Args: own.args, Setup: shared}, own.programs
		if err := test.Options().Set(own.texts); err != nil {
			return nil, fmt.Errorf("test %d: %w", index+1, err)
		}
		if programs == nil {
			programs = t.programs
		}
		if test.Args == nil {
			test.Args = t.args
		}
		tests = append(tests, forPrograms(test, programs)...)
	}
	return tests, nil
}

func forPrograms(test spec.Test, patterns []string) (tests []spec.Test) {
	if len(patterns) == 0 { // for the command line to name
		return []spec.Test{test}
	}
	for _, test.Program = range hostpath.Expand(patterns...) {
		tests = append(tests, test)
	}
	return tests
}

func readTable(keys map[string]any, options option.List) (*configTable, error) {
	table, spellings := &configTable{texts: option.Texts{}}, map[string]string{}
	var testKeys []map[string]any
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		name := strings.TrimLeft(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "_", "-"), "-")
		tests, areTables := tablesOf(keys[key])
		meaning := fmt.Sprint(strings.TrimSuffix(name, "s"), areTables)
		if twin := spellings[meaning]; twin != "" {
			return nil, fmt.Errorf("%s and %s are the same key; keep one, with all the values", twin, key)
		}
		spellings[meaning] = key
		if areTables && (name == "test" || name == "tests") && options.Find("test") != nil {
			testKeys = tests
			continue
		}
		values, err := configValues(keys[key])
		if err == nil {
			err = table.set(name, values, keys[key], options)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
	}
	for index, keys := range testKeys {
		test, err := readTable(keys, new(spec.Setup).Options())
		if err != nil {
			return nil, fmt.Errorf("test %d: %w", index+1, err)
		}
		table.tests = append(table.tests, test)
	}
	return table, nil
}

func (t *configTable) set(name string, values []string, raw any, options option.List) (err error) {
	flag := options.Find(name)
	if flag == nil {
		flag = options.Find(strings.TrimSuffix(name, "s"))
	}
	switch _, isText := raw.(string); {
	case name == "format":
		if !slices.Equal(values, []string{strconv.Itoa(configFormat)}) {
			return fmt.Errorf("this goldrun reads format %d; install a newer one", configFormat)
		}
	case name == "name":
		t.name = strings.Join(values, " ")
	case name == "program" || name == "programs":
		t.programs, err = sharedPaths(values, option.Path)
	case name == "args" && isText:
		t.args, err = shell.Split(values[0])
	case name == "args":
		t.args = append([]string{}, values...)
	case flag == nil:
		return errors.New("there is no such option here; the keys are the flags of 'goldrun mutate --help', and those under [[test]] are the ones that shape a test")
	case flag.Name == "mutators":
		t.texts[flag.Name] = []string{strings.Join(values, ",")}
	default:
		if len(values) != 1 && !flag.IsRepeatable() {
			return errors.New("it takes one value")
		}
		t.texts[flag.Name], err = sharedPaths(values, flag.Traits)
	}
	return err
}

func tablesOf(value any) ([]map[string]any, bool) {
	switch value := value.(type) {
	case []map[string]any:
		return value, true
	case map[string]any:
		return []map[string]any{value}, true
	case []any:
		var tables []map[string]any
		for _, item := range value {
			if table, ok := item.(map[string]any); ok {
				tables = append(tables, table)
			}
		}
		return tables, len(tables) > 0 && len(tables) == len(value)
	}
	return nil, false
}

// configValues spells a value as the command line would. A table gives KEY=VALUE for each entry.
func configValues(value any) (values []string, err error) {
	switch value := value.(type) {
	case string, bool, int64:
		return []string{fmt.Sprint(value)}, nil
	case float64:
		return []string{strconv.FormatFloat(value, 'f', -1, 64)}, nil
	case []any:
		for _, item := range value {
			more, err := configValues(item)
			if err != nil {
				return nil, err
			}
			values = append(values, more...)
		}
		return values, nil
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			more, err := configValues(value[key])
			if err != nil || len(more) != 1 {
				return nil, fmt.Errorf("%s needs one value", key)
			}
			values = append(values, key+"="+more[0])
		}
		return values, nil
	}
	return nil, errors.New("write text, a number, true, false or a list of them")
}
