package store

import (
	"slices"
	"strings"

	"github.com/quern-tui/quern/engine/internal/bytejson"
)

// sessionVariables belong to a login or an allocation, so a job that is
// continued takes them from the command that continues it. A * stands for any ending.
var sessionVariables = []string{
	"_", "OLDPWD", "PWD", "SHLVL", "HOSTNAME", "TERM", "TERM_*", "COLORTERM", "COLUMNS", "LINES", "TMPDIR",
	"SSH_*", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "WINDOWID", "TMUX", "TMUX_*", "STY", "WINDOW", "ZELLIJ*",
	"XDG_RUNTIME_DIR", "XDG_SESSION_*", "DESKTOP_SESSION", "SESSION_MANAGER", "GDMSESSION", "KDE_*", "KONSOLE_*", "WT_*", "SECURITYSESSIONID",
	"DBUS_*", "GPG_TTY", "GPG_AGENT_INFO", "GNOME_*", "KRB5CCNAME", "SUDO_*",
	"VSCODE_*", "GIT_ASKPASS", "KITTY_*", "ITERM_*", "WEZTERM_*", "STARSHIP_*", "ATUIN_*",
	"SLURM_*", "SLURMD_*", "PBS_*", "LSB_*", "SGE_*", "PMI_*", "PMIX_*", "QUERN_ID", "QUERN_SLOT", "QUERN_CHECKPOINT_DIR",
}

// allocatedDevices are session variables only where Slurm has set them.
var allocatedDevices = []string{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"}

// IsSessionVariable reports whether the variable of that name belongs to a login or an allocation.
func IsSessionVariable(name string) bool {
	return slices.ContainsFunc(sessionVariables, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, prefix)
	})
}

// IsDeviceVariable reports whether the variable of that name selects some of a machine's devices.
func IsDeviceVariable(name string) bool { return slices.Contains(allocatedDevices, name) }

// An environment is a submitter's, as the disk has it.
type environment struct {
	Variables []string `json:"variables"`
	Secrets   []string `json:"secrets,omitempty"`   // names only
	Allocated bool     `json:"allocated,omitempty"` // it was inside a Slurm job
}

func newEnvironment(variables []string) *environment {
	e := &environment{Allocated: slices.ContainsFunc(variables, func(v string) bool { return strings.HasPrefix(v, "SLURM_JOB_ID=") })}
	for _, variable := range variables {
		switch name, value, _ := strings.Cut(variable, "="); {
		case e.belongsToSession(name):
		case isSecret(name, value):
			e.Secrets = append(e.Secrets, name)
		default:
			e.Variables = append(e.Variables, variable)
		}
	}
	return e
}

func (e *environment) belongsToSession(name string) bool {
	return IsSessionVariable(name) || e.Allocated && IsDeviceVariable(name)
}

// restore completes the environment from the present one, and names the secrets which that lacks.
func (e *environment) restore(present []string) (variables, missing []string) {
	variables, missing = append([]string{}, e.Variables...), slices.Clone(e.Secrets)
	for _, variable := range present {
		name, value, _ := strings.Cut(variable, "=")
		if i := slices.Index(missing, name); i >= 0 && value != "" {
			variables, missing = append(variables, variable), slices.Delete(missing, i, i+1)
		} else if e.belongsToSession(name) {
			variables = append(variables, variable)
		}
	}
	return variables, missing
}

// Submitter returns what was kept of the command that submitted a job. Session
// variables and secrets come from the present environment; missing names the
// secrets that it lacks. A job that has no stored environment gets the present one.
func (s *Store) Submitter(job *Job, present []string) (submitter Submitter, missing []string) {
	b := job.batch
	if b == nil {
		return Submitter{Env: present}, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	submitter = Submitter{Env: present, Umask: b.header.Umask, OnEnd: b.header.OnEnd}
	var stored environment
	if b.environment != nil && bytejson.Unmarshal(b.environment, &stored) == nil {
		submitter.Env, missing = stored.restore(present)
	}
	return submitter, missing
}
