package main

import (
	"runtime"
	"strings"
	"syscall"
	"testing"
)

// continuingItem prints rows 1 to 4 over its attempts. The first stops after row 2, as $2 says.
const continuingItem = `if [ -e "$QUERN_CHECKPOINT_DIR/half" ]; then echo ${1}3; echo ${1}4; exit; fi
	echo ${1}1; echo ${1}2; touch "$QUERN_CHECKPOINT_DIR/half"; $2`

func TestNoRowOfAnItemThatContinuesIsLost(t *testing.T) {
	for _, stop := range []string{"retry", "kill"} {
		for _, flag := range []string{"--force", "--append"} {
			t.Run(stop+flag, func(t *testing.T) {
				u := newUser(t, quernPath)
				u.write("item.sh", continuingItem)
				if stop == "retry" {
					u.run(0, "each", flag, "--retries=1", "--output=rows", "sh", "item.sh", "{}", "false", ":::", "a")
				} else {
					p := u.start("each", flag, "--output=rows", "sh", "item.sh", "{}", "sleep 1000", ":::", "a")
					u.until("two rows and a checkpoint", func() bool {
						return u.launch(u.shell(`cd "$QUERN_HOME"/jobs/1/work && grep -q a2 output/1 && ls checkpoints/1/half`)).wait() == 0
					})
					p.signal(syscall.SIGKILL)
					p.wait()
					u.run(0, "resume", "1")
				}
				rows, kept, named := "a3\na4\n", "a1\na2\n", u.path("rows.job1.item1")
				if flag == "--append" {
					rows, kept, named = kept+rows, "", ""
				}
				if got := u.jobs()[0].value("earlier_output"); u.read("rows") != rows || u.read("rows.job1.item1") != kept || got != named {
					t.Errorf("the output is %q; %q is kept, and named as %q", u.read("rows"), u.read("rows.job1.item1"), got)
				}
			})
		}
	}
}

func TestAResumedSweepAddsExactlyWhatItsStandardOutputLacks(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets standard output be read back")
	}
	u := newUser(t, quernPath)
	want := strings.Repeat("-", 1<<20)
	u.write("all", want)
	for _, letter := range "abc" {
		want += strings.Repeat(string(letter), 60_000)
	}
	// The limit, in blocks of 512 bytes, cuts the second item short. It ends before the first, so they go out together.
	u.write("item.sh", `until [ $1 != a ] || [ -e c ]; do sleep 0.01; done; head -c 60000 /dev/zero | tr '\0' $1; touch $1`)
	u.launch(u.shell(`ulimit -f 2200; quern each -j 2 sh item.sh ::: a b c >> all`)).exits(1)
	if got := len(u.read("all")); got != 2200*512 {
		t.Fatalf("it stopped after %d bytes", got)
	}
	if u.launch(u.shell(`quern resume 1 >> all`)).exits(0); u.read("all") != want {
		t.Errorf("the file has %d bytes, not %d", len(u.read("all")), len(want))
	}
}

func TestAResumedSweepRepeatsAtMostOneItemDownAPipe(t *testing.T) {
	u := newUser(t, quernPath)
	// The first item holds the output back until the others are done, so they go out together.
	u.write("item.sh", `until [ $1 != a ] || [ -e h ]; do sleep 0.01; done; head -c 500000 /dev/zero | tr '\0' $1; touch $1`)
	u.launch(u.shell(`quern each -j 2 sh item.sh ::: a b c d e f g h | head -c 2200000 > first`)).exits(0)
	if rest := u.run(0, "resume", "1").stdout.String(); len(rest) != 4*500_000 || rest[0] != 'e' {
		t.Errorf("it went on with %d bytes, from %.1q", len(rest), rest)
	}
}
