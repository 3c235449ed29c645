package screen

import (
	"bytes"
	"fmt"
)

// maxAnswers bounds what is kept for a program that asks without end, in bytes.
const maxAnswers = 1024

// Answers returns what the terminal has to say to the program's questions since
// the last call. It is valid until the next Write.
func (s *Screen) Answers() []byte {
	answers := s.answers
	s.answers = s.answers[:0]
	return answers
}

func (s *Screen) reply(answer string) {
	if len(s.answers) < maxAnswers {
		s.answers = append(s.answers, answer...)
	}
}

// answer replies to a control sequence as an xterm would; see its ctlseqs.
// Programs follow rarer questions with one of these, so as not to wait for ever.
func (s *Screen) answer(parameters []byte, final byte) {
	switch asked := parameters; {
	case final == 'n' && string(asked) == "5":
		s.reply("\x1b[0n")
	case final == 'n' && (string(asked) == "6" || string(asked) == "?6"):
		s.reply(fmt.Sprintf("\x1b[%s%d;%dR", asked[:len(asked)-1], min(max(s.first+s.cursor, 0)+1, Rows), min(s.column()+1, Columns)))
	case final == 'c' && (len(asked) == 0 || string(asked) == "0"):
		s.reply("\x1b[?62;22c") // a VT220 with colours
	case final == 'c' && (string(asked) == ">" || string(asked) == ">0"):
		s.reply("\x1b[>1;10;0c")
	case final == 'q' && (string(asked) == ">" || string(asked) == ">0"):
		s.reply("\x1bP>|quern\x1b\\")
	case final == 't' && string(asked) == "18":
		s.reply(fmt.Sprintf("\x1b[8;%d;%dt", Rows, Columns))
	case final == 'p' && bytes.HasPrefix(asked, []byte("?")) && bytes.HasSuffix(asked, []byte("$")):
		s.reply(fmt.Sprintf("\x1b[?%d;0$y", number(asked[1:]))) // it has no such mode
	}
}

// answerCommand gives the colours as white on black, ended as the question was.
func (s *Screen) answerCommand(command []byte, ending byte) {
	end := "\a"
	if ending == escape {
		end = "\x1b\\"
	}
	switch string(command) {
	case "10;?":
		s.reply("\x1b]10;rgb:ffff/ffff/ffff" + end)
	case "11;?":
		s.reply("\x1b]11;rgb:0000/0000/0000" + end)
	}
}
