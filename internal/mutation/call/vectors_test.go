package call

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"goldrun/internal/ir"
)

func noGlobals(string) (ir.Address, error) { return 0, errors.New("no globals") }

// listCases spells a file's cases as "inputs>expected", a case after another.
func listCases(prototype, file string) (string, error) {
	signature, err := Parse(prototype, nil, nil, 4, noGlobals)
	if err != nil {
		return "", err
	}
	cases, err := signature.Vectors("v.csv", file, 0)
	if err != nil {
		return "", err
	}
	v := cases.(*vectors)
	cells := append(v.inputs, v.outputs...)
	var text strings.Builder
	for at, value := range v.values {
		switch i := at % len(cells); {
		case i < len(v.inputs):
			fmt.Fprintf(&text, "%s ", cells[i].Type.format(value))
		case v.given[at]:
			fmt.Fprintf(&text, ">%s ", cells[i].Type.format(value))
		}
		if at%len(cells) == len(cells)-1 {
			text.WriteString("| ")
		}
	}
	return strings.TrimSuffix(text.String(), " | "), nil
}

func TestVectorsAsPeopleSaveThem(t *testing.T) {
	const prototype, want = "i16 f(u16 speed, f32 load)", "1000 0.5 >-1 | 255 1250.25 >7"
	for name, file := range map[string]string{
		"plain":            "1000,0.5,-1\n255,1250.25,7\n",
		"header":           "speed,load,expected\r\n1000,0.5,-1\r\n255,1250.25,7",
		"other names":      "a,b,y\n1000,0.5,-1\n255,1250.25,7\n",
		"reordered":        "Result;LOAD (%);Speed [rpm];Comment\n-1;0,5;1000;idle, cold\n7;1250,25;255;\n",
		"byte-order mark":  "\ufeffspeed\tload\texpected\n1000\t0.5\t-1\n255\t1250.25\t7\n",
		"titles and gaps":  "Engine tests 2024;;\n;;\nspeed;load;expected\nrpm;%;ml\n\n1000;0,5;-1\nHot;;\n255;1250,25;7\n;;\n",
		"simulink":         "time,In1,In2,Out1\n0,1.0e+03,5.0E-01,-1.000000\n0.01,255.0,1250.25,7\n",
		"hex":              "0x3E8, 0.5, 0xFFFF\n0xff, 1250.25, 0x7\n",
		"thousands":        "speed;load;expected\n1.000;0,5;−1\n255;1.250,25;7\n",
		"quoted thousands": "speed,load,expected\n\"1,000\",0.5,-1\n255,\"1,250.25\",7\n",
		"quoted commas":    "speed,load,expected\n1000,\"0,5\",-1\n255,\"1250,25\",7\n",
		"spaces":           "  1000   0.5  -1\n   255 1250.25 7\n",
		"labels":           "idle|1000|0.5|-1\nfull|255|1250.25|7\n",
		"row numbers":      ",speed,load,expected\n0,1000,0.5,-1\n1,255,1250.25,7\n",
		"numpy":            "# load,speed,expected\n5.0e-01,1.0e+03,-1.0e+00\n1250.25,255,7\n",
		"numpy, spaces":    "# Idle tests\n# load, speed, expected\n# % rpm ml\n0.5 1000 -1\n1250.25 255 7\n",
		"numpy, no names":  "# time,a,b,y\n0,1000,0.5,-1\n1,255,1250.25,7\n",
		"a remark":         "# speed rises slowly here\n# test case data\n1000 0.5 -1\n255 1250.25 7\n",
		"comments":         "# exported\n1000,0.5,-1\n# hot\n255,1250.25,7\n",
	} {
		if got, err := listCases(prototype, file); got != want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestVectorShapes(t *testing.T) {
	for _, c := range []struct{ prototype, file, want string }{
		{"u8 f(u8, u8)", "1,2\n3,4\n", "1 2 | 3 4"},
		{"u8 f(u8, u8)", "1,2,3\n4,5,\n", "1 2 >3 | 4 5"},
		{"f32 f(f32 x)", "x\n1,5\n2\n-0,25\n", "1.5 | 2 | -0.25"},
		{"f32 f(f32 x)", "x,y\n1,5\n", "1 >5"},
		{"bool f(bool on, u8 n=7)", "on,expected\nTRUE,false\n", "1 7 >0"},
		{"void f(u8 data[2])", "data[0],data[1],expected data\n1,2,2 1\n", "1 2 >2 >1"},
		{"u8 f(const u8 data[2])", "data(1),data(2)\n1,2\n", "1 2"},
		{"u8 f(u8 a)", "a,expected,result\n1,2,passed\n", "1 >2"},
		{"void f(u8 *n)", "n,n\n1,2\n", "1 >2"},
		{"u8 f(const u8[2], u8)", "1,2,3,4\n", "1 2 3 >4"},
		{"long unsigned int f(short unsigned int n, int long long)", "65535,-4294967296\n", "65535 -4294967296"},
		{"u64 f(u64)", "18446744073709551615\n010\n", "18446744073709551615 | 10"},
	} {
		if got, err := listCases(c.prototype, c.file); got != c.want || err != nil {
			t.Errorf("%s with %q: got %q, %v; want %q", c.prototype, c.file, got, err, c.want)
		}
	}
}

func TestBadVectorsNameRowAndColumn(t *testing.T) {
	for _, c := range []struct{ prototype, file, want string }{
		{"u8 f(u8 a, u8 b)", "a,b\n1,2\n\n3,256\n", `row 4, column 2 (B, "b"): 256 is out of range for u8 (0 to 255)`},
		{"u8 f(u8, u8)", "1,2\n-3,4\n", "row 2, column 1 (A): -3 is out of range"},
		{"u8 f(u8, u8)", "1,2\n3,4.5\n", "row 2, column 2 (B): 4.5 is not a whole number"},
		{"u8 f(u8, u8)", "1,2\n3,four\n5,6\n", `row 2, column 2 (B): "four" is not a number`},
		{"u8 f(u8, u8)", "1,x\n3,4\n5,6\n", `row 1, column 2 (B): "x" is not a number`},
		{"u8 f(u8, u8)", "1,2\n#DIV/0!,4\n5,6\n", `row 2, column 1 (A): "#DIV/0!" is not a number`},
		{"u8 f(u8, u8)", "a,b\n#N/A,4\n5,6\n", `row 2, column 1 (A, "a"): "#N/A" is not a number`},
		{"u8 f(u8, u8)", "1,2\n,4\n5,6\n", "row 2, column 1 (A): the cell is empty"},
		{"u8 f(u16, u16)", "1.234;5\n", `row 1, column 1 (A): "1.234" is ambiguous`},
		{"u8 f(f32, f32)", "1,234;5\n", `row 1, column 1 (A): "1,234" is ambiguous`},
		{"u8 f(f32, f32)", "1,5;2\n3;4.5\n", "row 2, column 2 (B): 4.5 has the decimal mark '.', but row 1, column 1 (A) has ','"},
		{"f32 f(f32)", "1,5\n2,5\n", "row 1, column A: 1,5 is ambiguous"},
		{"u8 f(f32 a, f32 b)", "a,b\n1,5,2\n", "row 2, column 3 (C): 2 lies beyond the header"},
		{"u8 f(u8, u8)", "1,2,3,4\n", "4 columns of numbers left for 2 inputs and 1 outputs"},
		{"u8 f(u8 a, u8 b)", "a,c\n1,2\n", "row 1: no column is headed b"},
		{"u8 f(const u8 *data, u8 n)", "data,n\n1 2 1,3\n", "data points to one value; for more, give its length"},
		{"u8 f(u8 a=1..5)", "6\n", "6 is out of the range of a (1 to 5)"},
		{"u8 f(u8 a)", "a,expected,expected\n1,2,3\n", `row 1: columns 2 ("expected") and 3 ("expected") could both be the result`},
		{"u8 f(u8)", "Result;x;EXPECTED [ml]\n1;2;3\n", `columns 1 ("Result") and 3 ("EXPECTED [ml]") could both be the result`},
		{"u8 f(u8 a)", "a,expected,expected\n1,,3\n", "columns 2 (\"expected\") and 3"},
		{"u8 f(u8 a)", "a,A,expected\n1,2,3\n", `columns 1 ("a") and 2 ("A") could both be a`},
		{"void f(out u8 b[2])", "expected b,b out\n1 2,3 4\n", "could both be b"},
		{"u8 f(const u8 b[2])", "b[0],b[1],b[1]\n1,2,3\n", `columns 2 ("b[1]") and 3 ("b[1]") could both be b[1]`},
		{"u8 f(u8 a)", "a,expected,expected.1\n1,2,3\n", `row 1, column 3 (C, "expected.1"): nothing would be compared`},
		{"u8 f(u8 a)", "a,result,expected faults\n1,2,3\n", "nothing would be compared"},
		{"u8 f(u8)", "just words\n", "it has no row of numbers"},
		{"u8 f(u8)", "", "it has no row of numbers"},
	} {
		if got, err := listCases(c.prototype, c.file); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %q: got %q, %v; want %q", c.prototype, c.file, got, err, c.want)
		}
	}
}

func TestGridSizes(t *testing.T) {
	for _, c := range []struct {
		prototype, step string
		want            int
	}{
		{"u16 f(u16,u16,u16,u16)", "4096", 65536},
		{"u16 f(u16,u16,u16,u16)", "0x4000", 256},
		{"u8 f(i8, bool)", "100", 6},
		{"u8 f(f64 x=0..1:0.1, u8 n=3, u8 data[9])", "1", 11},
		{"u8 f(void)", "1", 1},
	} {
		signature, err := Parse(c.prototype, nil, nil, 4, noGlobals)
		if err != nil {
			t.Fatal(err)
		}
		if cases, err := signature.Delta(c.step); err != nil || cases.Count() != c.want {
			t.Errorf("%s by %s: got %v, %v; want %d cases", c.prototype, c.step, cases, err, c.want)
		}
	}
}

func FuzzVectors(f *testing.F) {
	f.Add("i16 f(u16 speed, f32 load=0..9, u8 data[2])", "speed;load;data;expected\n1.000;0,5;1 2;-1\n")
	f.Add("f32 f(f32)", "x\n1,5\n")
	f.Fuzz(func(t *testing.T, prototype, file string) {
		signature, err := Parse(prototype, nil, nil, 4, noGlobals)
		if err != nil || len(signature.inputs()) > 64 || len(signature.outputs()) > 64 {
			return
		}
		if cases, err := signature.Vectors("v.csv", file, 0); err == nil {
			for index := range cases.Count() {
				cases.Inputs(index, make([]uint64, len(signature.inputs())))
				cases.Check(index, make([]uint64, len(signature.outputs())))
			}
		}
	})
}
