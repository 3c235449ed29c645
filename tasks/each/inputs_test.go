package each

import (
	"os"
	"strings"
	"testing"
)

func TestJobLines(t *testing.T) {
	f := newFolder(t, "a.log", "", "b c.log", "", "sub/d.log", "", "list", "x\ny\n")
	f.Env = []string{"HOME=/home/u", "V=v w"}
	for line, want := range map[string]string{
		"each xz -9 ::: *.log":                          "xz -9 a.log / xz -9 'b c.log'",
		"each p {2} {1} ::: a b ::: {08..10}":           "p 08 a / p 09 a / p 10 a / p 08 b / p 09 b / p 10 b",
		`each p ::: '*.log' "$V" $V ~/f */*.log`:        "p '*.log' / p 'v w' / p v / p w / p /home/u/f / p sub/d.log",
		"each p ::: 1 :::: list":                        "p 1 x / p 1 y",
		"each gzip < {} > {.}.gz ::: b*":                "gzip < 'b c.log' > 'b c'.gz",
		"each 'echo {} ::: a | wc' ::: 1":               "echo 1 ::: a | wc",
		`each p "a ::: b" ::: 1`:                        "p 'a ::: b' 1",
		"each p $(({%}-1)) {} ::: 1":                    "p $((1-1)) 1",
		"each cat ::: é":                                "cat é",
		"each p $V {} ::: 1":                            "p $V 1",
		"each extract {} -o ~/{/.}.txt ::: sub/*":       "extract sub/d.log -o /home/u/d.txt",
		"each --no-shell p '*' {} ::: '*.log' '{1..2}'": "p '*' '*.log' / p '*' '{1..2}'",

		"each ::: a":                         "refused: needs a command",
		"each p":                             "refused: no inputs",
		"each p ::: a :::":                   "refused: no inputs after :::",
		"each p ::: $UNSET":                  "refused: give no inputs",
		"each p :::: missing":                "refused: reading missing: no such file",
		"each p :::: sub":                    "refused: is a directory",
		"each 'echo $((2*{}))' ::: 1":        "refused: in arithmetic",
		"each p ::: a :::+ b":                "refused: --csv",
		"each p ::: a > out":                 "refused: only inputs can follow",
		"each p ::: $(touch ran)":            "refused: runs no command",
		"each p {2} ::: a":                   "refused: {2}: an item has only one input",
		"each p ::: {1..4000} ::: {1..4000}": "refused: more than 10,000,000 items",
		"each sh -c 'echo {}' ::: a":         "refused: sh -c",
		"each exec sh -c 'echo {}' ::: a":    "refused: sh -c",
		"each eval {} ::: a":                 "refused: eval",
		"each each p ::: a":                  "refused: items of its own",
		"each -o {.}.out p ::: a":            "refused: one file for all",
		"each -j 0 p ::: a":                  "refused: --jobs",
		"each primes --{} ::: count-only":    "refused: cannot name a flag",
		"each primes --retries 2 ::: 5":      "refused: goes before primes",
		"each primes --nope ::: 5":           "refused: has no flag --nope",
	} {
		f.expect(line, want)
	}
}

func TestTwoItemsCannotShareAnOutput(t *testing.T) {
	f := newFolder(t, "real/a.html", "")
	check(t, os.Symlink("real", f.Path("link")))
	f.expect("each extract {} --output out.txt ::: a b", "refused: items 1 and 2 would both write out.txt")
	f.expect("each extract {} --output={/.}.txt ::: a.htm b.htm real/a.html", "refused: items 1 and 3 would both write a.txt")
	f.expect("each extract {} -o{.} ::: real/a.1 ./link/a.2", "refused: items 1 and 2")
	f.expect("each extract {} -o /dev/null ::: a b", "extract a -o /dev/null / extract b -o /dev/null")
}

func TestLinesAsPeopleSaveThem(t *testing.T) {
	const want = "p a / p 'b c' / p 'é'"
	for _, saved := range []string{
		"a\nb c\né", "a\r\nb c\r\né\r\n", "a\rb c\ré\r", "\ufeffa\n\nb c \n  \né\t\n\n",
		"\xff\xfea\x00\r\x00\n\x00b\x00 \x00c\x00\r\x00\n\x00\xe9\x00",
	} {
		newFolder(t, "list", saved).expect("each p :::: list", want)
	}
	newFolder(t, "list", "odd \n", "odd ", "").expect("each p :::: list", "p 'odd '")

	f := newFolder(t)
	f.piping(" a \n\xff\n").expect("each p {}", `p ' a ' / p $'\xff'`)
	f.piping("a\nb\x00\x00\ufeffc\r\x00").expect("each -0 p {}", `p $'a\x0ab' / p '' / p $'\xef\xbb\xbfc\x0d'`)
	f.piping("a\x00b\x00").expect("each p", "refused: give -0")
	f.piping("\n").expect("each p", "refused: no inputs")
	f.piping("a\n"+strings.Repeat("x", 200_000)).expect("each p", "refused: input 2 is longer than 128 KiB")
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	const line, want = "each --csv t p {mass} '{run name}'", "p 0.5 'a, b' / p -3 ' c'"
	for _, saved := range []string{
		"run name,mass\n\"a, b\",0.5\n\" c\",-3\n",
		"\ufeffrun name;mass\r\na, b;0.5\r\n\" c\";-3",
		"sep=;\nrun name;mass\na, b;0.5\n\" c\";-3\n",
		"run name\tmass\na, b\t0.5\n\" c\"\t-3\n",
		"run name,mass\r\"a, b\",0.5\r\" c\",-3\r",
		"\n,run name , mass,,\n,,,,\n, \"a, b\", 0.5 ,,\n\n,\" c\",-3\n",
	} {
		newFolder(t, "t", saved).expect(line, want)
	}
	for saved, cause := range map[string]string{
		"":                                      "it is empty",
		"run name,mass\n":                       "no inputs",
		"My runs\nrun name,mass\na,1\n":         "line 2 has a value in column 2, which has no name in line 1",
		"run name,mass\na\n":                    `line 2 has no value for the column "mass"`,
		"mass,mass\n1,2\n":                      "two columns",
		"run name,Mass\na,1\n":                  "did you mean {Mass}",
		"run name;mass\na;0,5\n":                "line 2: 0,5 may be a number with a decimal comma",
		"run name,mass\na,1\nrun name,mass\n":   "line 3 names the columns again",
		"run name,mass,note\na,1,x\nTotal,1,\n": "line 3 looks like a row of totals",
		"run name,mass\n\"a,1\nb,2\n":           "line 2: extraneous or missing \"",
		"run name,mass\ncaf\xe9,1\n":            "not UTF-8",
	} {
		newFolder(t, "t", saved).expect(line, "refused: "+cause)
	}
	newFolder(t).piping("0.1,32\n0.2,64\n").expect("each --csv - p {1} {2}", "refused: line 1 has a number")
	newFolder(t).piping("a.txt,32\nb.txt,64\n").expect("each --csv - p", "refused: line 1 has a number")
	newFolder(t).piping("town,2020\nBern,7\n").expect("each --csv - p {town} {2020}", "p Bern 7")
	newFolder(t).piping("a,b\n1,2\n").expect("each --csv - p {b} {3} ::: x y", "p 2 x / p 2 y")
}
