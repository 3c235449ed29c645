package program

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/resource"
)

const (
	checkpointVariable = "QUERN_CHECKPOINT_DIR"
	devicesVariable    = "CUDA_VISIBLE_DEVICES"
	// gpuLimit is the named limit whose slots are devices.
	gpuLimit = "gpu"
)

// Fingerprint sums up the variables that decide which program a name means.
// Stored jobs have it, so it must not change.
func Fingerprint(origin jobline.Origin) string {
	sum := sha256.Sum256([]byte(origin.Getenv("PATH") + "\x00" + origin.Getenv("VIRTUAL_ENV") + "\x00" + origin.Getenv("CONDA_PREFIX")))
	return hex.EncodeToString(sum[:8])
}

// environment returns the variables of the command's program.
func (c Command) environment(id engine.ID, slots []resource.Slot) ([]string, error) {
	own := []string{"TERM=xterm-256color", "COLORTERM=truecolor", "PAGER=cat", "GIT_PAGER=cat", "QUERN_ID=" + strconv.Itoa(int(id))}
	if filepath.IsAbs(c.Origin.Dir) {
		own = append(own, "PWD="+c.Origin.Dir)
	}
	if c.CheckpointDir != "" {
		own = append(own, c.checkpointMark())
	}
	held, err := slotVariables(c.Origin, slots)
	if err != nil {
		return nil, err
	}
	inherited := c.Origin.Environ()
	variables := slices.DeleteFunc(append(make([]string, 0, len(inherited)+len(own)), inherited...), isWithheld)
	return override(variables, override(append(own, held...), c.Variables)), nil
}

func (c Command) checkpointMark() string { return checkpointVariable + "=" + c.CheckpointDir }

// override returns variables, which it changes, with others in place of any of the same names.
func override(variables, others []string) []string {
	for _, other := range others {
		prefix := other[:strings.IndexByte(other, '=')+1]
		variables = append(slices.DeleteFunc(variables, func(v string) bool { return strings.HasPrefix(v, prefix) }), other)
	}
	return variables
}

// isWithheld reports whether a variable describes the submitter's terminal, or the job that submitted this one.
func isWithheld(variable string) bool {
	switch name, _, _ := strings.Cut(variable, "="); name {
	case "COLUMNS", "LINES", "TERMCAP", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "LC_TERMINAL", "LC_TERMINAL_VERSION",
		"VTE_VERSION", "KONSOLE_VERSION", "KITTY_WINDOW_ID", "ITERM_SESSION_ID", "WT_SESSION", checkpointVariable:
		return true
	}
	return false
}

// slotVariables number the first slot, and give the program the device of each slot of gpuLimit.
func slotVariables(origin jobline.Origin, slots []resource.Slot) ([]string, error) {
	if len(slots) == 0 {
		return nil, nil
	}
	variables := []string{"QUERN_SLOT=" + strconv.Itoa(slots[0].Index)}
	// An empty list hides every device, which no list at all does not.
	restricted := slices.ContainsFunc(origin.Environ(), func(v string) bool { return strings.HasPrefix(v, devicesVariable+"=") })
	visible := strings.FieldsFunc(origin.Getenv(devicesVariable), func(r rune) bool { return r == ',' || r == ' ' })
	var devices []string
	for _, slot := range slots {
		switch {
		case slot.Name != gpuLimit:
		case !restricted:
			devices = append(devices, strconv.Itoa(slot.Index))
		case len(visible) == 0:
			return variables, nil
		case slot.Index < len(visible):
			devices = append(devices, visible[slot.Index])
		default:
			return nil, fmt.Errorf("it has slot %d of %s, but %s=%s has no device for that slot; add one, or run: quern limit %[2]s %[5]d",
				slot.Index, gpuLimit, devicesVariable, strings.Join(visible, ","), len(visible))
		}
	}
	if devices != nil {
		variables = append(variables, devicesVariable+"="+strings.Join(devices, ","))
	}
	return variables, nil
}
