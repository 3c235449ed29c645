package printer

import "testing"

func TestNoCellBecomesAFormula(t *testing.T) {
	for cell, want := range map[string]string{
		"plain": "plain", "-3.5e-2": "-3.5e-2", "+4": "+4", "": "", "é": `"é"`, `a "b", c`: `"a ""b"", c"`, "two\nlines": "\"two\nlines\"",
		"=1+1": `"'=1+1"`, "-1+2": `"'-1+2"`, "@SUM(A1)": `"'@SUM(A1)"`, " +A1": `"' +A1"`, "-inf": `"'-inf"`, "＝1": `"'＝1"`, "\n=1": "\"'\n=1\"",
		"a;=1": `"a;=1"`, "\t=1": `"\t=1"`, "\x1b[2J": `"\x1b[2J"`,
	} {
		if got := string(AppendCSV(nil, cell)); got != want+"\n" {
			t.Errorf("%q became %q", cell, got)
		}
	}
}
