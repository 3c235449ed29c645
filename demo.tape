# Records docs/demo.gif. From the root of a clone: vhs demo.tape
Output docs/demo.gif
Require go
Require python3

Set Shell bash
Set Theme "Catppuccin Mocha"
Set FontFamily "JetBrains Mono"
Set FontSize 14
Set Width 960
Set Height 640
Set Padding 20
# Frames of moving digits are what makes the GIF large, and it must stay under 2 MB.
Set Framerate 4
Set CursorBlink false
Set TypingSpeed 25ms
Set WaitTimeout 2m

# Build quern, keep its jobs and settings apart from the real ones, and give it room for all four jobs.
Hide
Type@1ms `scratch=$(mktemp -d) && export QUERN_HOME=$scratch/store XDG_CONFIG_HOME=$scratch PATH=$scratch:$PATH COLORTERM=truecolor`
Enter
Type@1ms `go build -o $scratch ./cmd/quern && quern limit cores 4 && cd docs/examples && clear && quern`
Enter
Wait+Screen@10m /ready/
Sleep 500ms
Show
Sleep 1.5s

# Start both jobs, and cancel the first with its own key.
Type "1"
Sleep 500ms
Type "2"
Sleep 2s
Type "1"
Sleep 750ms
Type "j"
Sleep 1.5s

# An unmodified training loop gets a bar and a curve.
Type "n"
Sleep 500ms
Hide
Type "train: python3 train.py 0.0003 8 1200"
Show
Sleep 1s
Enter
Sleep 4.5s

# A sweep is one row, and its table sorts by any column.
Type "n"
Hide
Type@1ms "sweep: each python3 train.py {1} {2} 30 ::: 0.5 0.1 0.03 0.01 0.003 0.001 ::: 4 8 16 32 64"
Show
Sleep 1.75s
Enter
Sleep 3.5s
Enter
Sleep 1s
Left
Sleep 2s
Escape
Sleep 500ms

# Leave, and come back to find it all still running.
Type "D"
Wait
Sleep 1.5s
Type@80ms "quern"
Sleep 400ms
Enter
Wait+Screen /running/
Sleep 750ms
Type "j"
Sleep 1.5s

Hide
Type "D"
Wait
Type@1ms `quern cancel --all; rm -r $scratch; echo cleaned-$?`
Enter
Wait+Screen /cleaned-0/
