package store

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/quern-tui/quern/engine"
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

// A variable is a secret if its name holds one of secretParts or has one of
// secretWords between underscores.
var (
	secretParts = []string{"TOKEN", "SECRET", "KEY", "PASS", "AUTH", "CREDENTIAL", "WEBHOOK", "COOKIE", "PRIVATE", "SIGNATURE", "SESSION", "BEARER"}
	secretWords = []string{"PWD", "PW", "PAT", "PIN", "DSN", "JWT", "OTP", "SALT", "CREDS", "SAS"}
)

// IsSessionVariable reports whether the variable of that name belongs to a login or an allocation.
func IsSessionVariable(name string) bool {
	return slices.ContainsFunc(sessionVariables, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, prefix)
	})
}

// IsDeviceVariable reports whether the variable of that name selects some of a machine's devices.
func IsDeviceVariable(name string) bool { return slices.Contains(allocatedDevices, name) }

func isSecret(name, value string) bool {
	return value != "" && (namesSecret(name) || holdsSecret(value))
}

func namesSecret(name string) bool {
	name = strings.ToUpper(name)
	return slices.ContainsFunc(secretParts, func(part string) bool { return strings.Contains(name, part) }) ||
		strings.HasSuffix(name, "PW") || strings.HasSuffix(name, "PWD") ||
		slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool { return slices.Contains(secretWords, word) })
}

// secretText matches a password before an @, a token as a URL's user, a secret's
// name as a setting, a flag or a header, a private key, a webhook, and the tokens of some well-known services.
var secretText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[\s,;=]|://)[^\s:/@]*:([^\s/@]|/[^/\s@])[^\s@]*@|https?://[^\s/@]+@` +
		`|(^|[^\w/.])[\w-]*(token|secret|pass(word|wd|phrase)?|pwd|key|auth(orization)?|credentials?|signature|sig)["']?\s*[=:]` +
		`|(^|\s)--?[\w-]*(token|secret|pass(word)?|key)\s|bearer\s|private key|hooks\.slack\.com/|/webhooks?/` +
		`|(^|[^\w/-])(sk-|gh[opsu]_|github_pat_|glpat-|hf_|xox[abp]-|AKIA)[\w-]{16}`)
})

// holdsSecret spares most values the expression, which takes long to compile.
func holdsSecret(value string) bool {
	lower := strings.ToLower(value)
	hints := []string{"@", "token", "secret", "pass", "pwd", "key", "auth", "credential", "sig", "bearer", "hook", "sk-", "gh", "github_", "glpat-", "hf_", "xox", "akia"}
	return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) }) && secretText().MatchString(value)
}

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
		case e.ofSession(name):
		case isSecret(name, value):
			e.Secrets = append(e.Secrets, name)
		default:
			e.Variables = append(e.Variables, variable)
		}
	}
	return e
}

func (e *environment) ofSession(name string) bool {
	return IsSessionVariable(name) || e.Allocated && IsDeviceVariable(name)
}

// restore completes the environment from the present one, and names the secrets which that lacks.
func (e *environment) restore(present []string) (variables, missing []string) {
	variables, missing = append([]string{}, e.Variables...), slices.Clone(e.Secrets)
	for _, variable := range present {
		name, value, _ := strings.Cut(variable, "=")
		if i := slices.Index(missing, name); i >= 0 && value != "" {
			variables, missing = append(variables, variable), slices.Delete(missing, i, i+1)
		} else if e.ofSession(name) {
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

// Submission is the lowest ID of the jobs that were submitted with this one, and so share its [Submitter].
func (j *Job) Submission() engine.ID {
	if j.batch == nil {
		return j.ID
	}
	return j.batch.first
}
