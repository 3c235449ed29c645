package store

import (
	"errors"
	"os"

	"github.com/quern-tui/quern/engine"
)

// OpenLog opens a job's log, which only grows. The error matches
// [os.ErrNotExist] if the job has logged nothing so far.
func (s *Store) OpenLog(id engine.ID) (*os.File, error) { return os.Open(s.jobPath(id, logFile)) }

// AppendLog adds to the log of a job that has ended.
func (s *Store) AppendLog(id engine.ID, text string) error {
	if _, err := s.Get(id); err != nil {
		return err
	}
	if err := os.MkdirAll(s.jobPath(id), dirMode); err != nil {
		return err
	}
	log, err := os.OpenFile(s.jobPath(id, logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, fileMode)
	if err != nil {
		return err
	}
	_, err = log.WriteString(text)
	return errors.Join(err, log.Close())
}

func (f *folder) AppendLog(text []byte) error {
	f.logMu.Lock()
	defer f.logMu.Unlock()
	if f.log == nil {
		_, err := f.makeDir("")
		if err == nil {
			f.log, err = os.OpenFile(f.path(logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, fileMode)
		}
		if err != nil {
			return err
		}
	}
	_, err := f.log.Write(text)
	return err
}

// closeLog returns an error only if it was to sync the log and could not.
func (f *folder) closeLog(sync bool) (err error) {
	f.logMu.Lock()
	defer f.logMu.Unlock()
	if f.log == nil {
		return nil
	}
	if sync {
		err = f.log.Sync()
	}
	f.log.Close()
	f.log = nil
	return err
}
