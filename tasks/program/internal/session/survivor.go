package session

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// WriteRecord writes [Program.Record]. Start leaves that to the caller where the
// kernel ends the program with this process, so that brief programs need none.
// It must not overlap with Close.
//
// The leader's ID and start time are the target of a link, which takes one system
// call and is never seen half written. A full disk is no reason to stop a
// program that has started.
func (s *Session) WriteRecord() {
	if s.record == "" || s.recorded {
		return
	}
	s.recorded = true
	note := fmt.Sprintf("%d %s", s.leader, startTime(s.leader))
	if err := os.Symlink(note, s.record); os.IsExist(err) {
		_ = os.Remove(s.record)
		_ = os.Symlink(note, s.record)
	}
}

// Survivor returns the session noted at record, if any of it is still running.
// It can only be ended.
//
// The ID may have been reused since. So the session counts only if its leader
// is the very process that was started, if the program's parentLink is still held,
// or if a member has mark, a NAME=VALUE given to no other program, in its environment.
func Survivor(record, mark string) (s *Session, found bool) {
	note, err := os.Readlink(record)
	if err != nil {
		return nil, false
	}
	id, started, _ := strings.Cut(note, " ")
	leader, err := strconv.Atoi(id)
	if err != nil || leader <= 1 {
		return nil, false
	}
	same := started != "" && startTime(leader) == started || parentLinkHeld(record)
	found = slices.ContainsFunc(processes(), func(p process) bool {
		return p.session == leader && (same || hasVariable(p.id, mark))
	})
	return &Session{leader: leader}, found
}

// Orphan returns a session that has lost its leader and has a member with mark in
// its environment. It finds what [Survivor] cannot: the rest of a program that
// was killed before its record was written. It reads every process, so it is slow.
func Orphan(mark string) (s *Session, found bool) {
	for _, p := range processes() {
		if _, led := describe(p.session); !led && hasVariable(p.id, mark) {
			return &Session{leader: p.session}, true
		}
	}
	return nil, false
}

func hasVariable(id int, variable string) bool {
	return bytes.Contains(environment(id), []byte(variable+"\x00"))
}
