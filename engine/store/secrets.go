package store

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A variable is a secret if its name holds one of secretParts or has one of
// secretWords between underscores.
var (
	secretParts = []string{"TOKEN", "SECRET", "KEY", "PASS", "AUTH", "CREDENTIAL", "WEBHOOK", "COOKIE", "PRIVATE", "SIGNATURE", "SESSION", "BEARER"}
	secretWords = []string{"PWD", "PW", "PAT", "PIN", "DSN", "JWT", "OTP", "SALT", "CREDS", "SAS"}
)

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

// holdsSecret first looks for plain hints, so that most commands never compile the expression.
func holdsSecret(value string) bool {
	lower := strings.ToLower(value)
	hints := []string{"@", "token", "secret", "pass", "pwd", "key", "auth", "credential", "sig", "bearer", "hook", "sk-", "gh", "github_", "glpat-", "hf_", "xox", "akia"}
	return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) }) && secretText().MatchString(value)
}
