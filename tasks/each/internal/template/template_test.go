package template

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

var oneInput = []string{""}

// The right-hand sides are what GNU parallel 20221122 prints under --dry-run.
func TestPathPartsAgreeWithGNUParallel(t *testing.T) {
	script, err := ParseScript("x {.} {/} {/.} {//}", oneInput)
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"a.b/c": "a.b/c c c a.b", "a.tar.gz": "a.tar a.tar.gz a.tar .", ".bashrc": "'' .bashrc '' .",
		"dir/.hidden": "dir/ .hidden '' dir", "/abs/f.txt": "/abs/f f.txt f /abs", "/f": "/f f f /",
		"dir/": "dir/ '' '' .", "dir/sub//": "dir/sub// '' '' dir", "/": "/ '' '' /", "./a.txt": "./a a.txt a .",
		"..": ". .. . .", "a.": "a a. a .", "a//b.c": "a//b b.c b a", "": "'' '' '' .", "my dir/a b.c": "'my dir/a b' 'a b.c' 'a b' 'my dir'",
	} {
		if got := script.Expand(Item{Inputs: []string{path}}); got != "x "+want {
			t.Errorf("%q: %s", path, got)
		}
	}
}

func TestWords(t *testing.T) {
	item, columns := Item{Inputs: []string{"d/a b.c", "2"}, Number: 7, Slot: 3}, []string{"file", "seed"}
	for command, want := range map[string][]string{
		"p":                          {"p", "d/a b.c", "2"},
		"p x{}y {2}{1/.} {-1}":       {"p", "xd/a b.c 2y", "2a b", "2"},
		"p {#}.{%} {file//} {seed}":  {"p", "7.3", "d", "2"},
		"p {print} ${1} {a,b} {{2}}": {"p", "{print}", "${1}", "{a,b}", "{2}"},
		"sh -c $1 sh {1}":            {"sh", "-c", "$1", "sh", "d/a b.c"},
		"bash run.sh -c {2}":         {"bash", "run.sh", "-c", "2"},
	} {
		words, err := ParseWords(strings.Fields(command), columns)
		if err != nil {
			t.Errorf("%s: %v", command, err)
		} else if got := words.Expand(item); !slices.Equal(got, want) {
			t.Errorf("%s: %q", command, got)
		}
	}
	for command, want := range map[string]string{
		"p {3}": "only 2 inputs", "p {0}": "only 2", "p {-3}": "only 2", "p {99999999999999999999}": "only 2",
		"p {sed}": "{seed}", "p {File.}": "{file}", "p {flie}": "{file}",
		"sh -c {}": "sh -c", "sh -c": "sh -c", "env A=1 /bin/bash -eo pipefail -xc x{1}": "sh -c", "flock f -c {1}": "sh -c",
	} {
		if _, err := ParseWords(strings.Fields(command), columns); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", command, err)
		}
	}
}

func TestScriptsThatCannotBeMadeSafeAreRefused(t *testing.T) {
	for _, script := range []string{
		"eval echo {}", `eval "$(cat {})"`, "command eval '{}'", `\eval {}`, "trap 'rm {}' EXIT", "eval",
		"echo $(({} + 1))", "(( {} ))", "let x={}", "echo $[{}]", "for ((i={};;)); do :; done", "echo $(( $(echo {}) ))",
		"[[ {} -gt 1 ]]", "[[ 1 -eq {} ]]", "[[ -v {} ]]", "test -v {}", "printf -v {} x", "read {}", "unset {}",
		"a[{}]=1", "a=([{}]=1)", "echo ${a[{}]}", "echo ${a:{}}", `echo "${a:-{}}"`, "declare -i x={}", "export {}",
		"echo `cat {}`", "cat <<E\n{}\nE", "cat <<'E'\n{}\nE", "cat <<E\n$(echo {})\nE", "echo >&{}", "echo {1..{}}",
		"sh -c 'echo {}'", `x | "bash" -ec "cat {}"`, `find . -exec sh -c 'echo {}' \;`, `"$SHELL" -c {}`,
		"echo a;", "echo a &", "echo # {}", "(echo)", "echo 'a",
	} {
		if s, err := ParseScript(script, oneInput); err == nil {
			t.Errorf("%q became %q", script, s.Expand(Item{Inputs: []string{"in"}}))
		}
	}
}

func TestScriptsStayReadable(t *testing.T) {
	for script, want := range map[string]string{
		"./sim {1} > out/{#}.txt":          "./sim 0.5 > out/7.txt",
		"a | b":                            "a | b 0.5 'x y'",
		"GPU=$(({%} - 1)) run '{2}' $x{#}": `GPU=$((3 - 1)) run 'x y' $x'7'`,
		`find {1} -exec rm \{} + # {2}`:    `find 0.5 -exec rm \{} + # {2}`,
		"export A={1}; cat > {}.txt":       "export A='0.5'; cat > '0.5 x y'.txt",
	} {
		s, err := ParseScript(script, []string{"", ""})
		if err != nil {
			t.Errorf("%s: %v", script, err)
		} else if got := s.Expand(Item{Inputs: []string{"0.5", "x y"}, Number: 7, Slot: 3}); got != want {
			t.Errorf("%s: %s", script, got)
		}
	}
}

func awkwardInputs() []string {
	pieces := []string{
		" ", "\t", "\n", "\r", "'", `"`, `\`, "$(touch ran)", "`touch ran`", "; touch ran;", "$HOME", "${x}", "*", "?", "[a-z]", "~", "!", "#", "&", "|",
		">", "<", "(", ")", "{}", "{1}", "{a,b}", "..", "=", "-n", "%s", "a", "2", "if", "é", "\xff", "\x81\\", "\xc3", "\x01", "\x7f", "a[$(touch ran)]",
	}
	inputs, random := append([]string{""}, pieces...), rand.New(rand.NewPCG(13, 1))
	for range 100 {
		var input string
		for range 2 + random.IntN(5) {
			input += pieces[random.IntN(len(pieces))]
		}
		inputs = append(inputs, input)
	}
	return inputs
}

func TestAnInputIsTextInEveryQuotingContext(t *testing.T) {
	// In what each prints, @ stands for the input.
	posix := map[string]string{
		`p {}`: "@", `p a{}b{}`: "a@b@", `p "{}"`: "@", `p '{}'`: "@", `p "a $x{} 'b'"'c "{}"'`: `a X@ 'b'c "@"`, `p $x{}`: "X@",
		`p "\{}\\{}"`: `\@\@`, `p '\{}'`: `\@`, `p {}>&1`: "@", `v={}; p "$v"`: "@",
		`p "$(printf %s {}.)"`: "@.", `p "$(printf %s "{}.")"`: "@.", `p "$(printf %s "$(printf %s '{}.')")"`: "@.",
		`for v in {}; do p "$v"; done`: "@", `case {} in {}) p same;; esac`: "same", `f() { p {}; }; (f)`: "@",
	}
	bash := map[string]string{`p $'\t{}\t'`: "\t@\t", `p $'\{}'`: `\@`, `[[ {} == {} ]] && p same`: "same", `a=({}); p "${a[@]}"`: "@", `p "$(printf %s {a,{}}.)"`: "a.@."}
	for shell, contexts := range map[string][]map[string]string{"sh": {posix}, "bash": {posix, bash}} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			for _, group := range contexts {
				for text, prints := range group {
					runWithAwkwardInputs(t, shell, text, prints)
				}
			}
		})
	}
}

func runWithAwkwardInputs(t *testing.T, shell, text, prints string) {
	script, err := ParseScript(text, oneInput)
	if err != nil {
		t.Errorf("%s: %v", text, err)
		return
	}
	all, inputs := `x=X; p() { printf '%s\0' "$@"; }`, awkwardInputs()
	for _, input := range inputs {
		all += "\n" + script.Expand(Item{Inputs: []string{input}})
	}
	cmd := exec.Command(shell, "-c", all)
	cmd.Dir = t.TempDir()
	out, err := cmd.CombinedOutput()
	printed := bytes.Split(out, []byte{0})
	if made, _ := os.ReadDir(cmd.Dir); err != nil || len(made) > 0 || len(printed) != len(inputs)+1 {
		t.Errorf("%s: %v, made %v, printed %d words for %d inputs", text, err, made, len(printed)-1, len(inputs))
		return
	}
	for i, input := range inputs {
		if string(printed[i]) != strings.ReplaceAll(prints, "@", input) {
			t.Errorf("%s with %q printed %q", text, input, printed[i])
		}
	}
}
