// Package secret recognises credentials in free-form documents and replaces
// them, so that no later code can leak what it never had.
package secret

import (
	"regexp"
	"strings"

	"github.com/muster/muster/internal/python"
)

// Mask stands for a credential. Ironic's API uses the same text.
const Mask = "******"

// IsKey reports whether a key, or a path to one, names a credential.
func IsKey(key string) bool {
	if strings.HasSuffix(key, "_profile") {
		return false // marks a candidate, whatever the profile is called
	}
	previous := ""
	notLetter := func(r rune) bool { return r < 'a' || r > 'z' }
	for word := range strings.FieldsFuncSeq(strings.ToLower(key), notLetter) {
		if word == "key" {
			word = previous + word
		}
		switch word {
		case "pass", "pwd", "community", "configdrive", "authorization", "userdata",
			"privatekey", "privkey", "authkey", "kgkey", "apikey", "accesskey", "sshkey", "tlskey", "clientkey":
			return true
		}
		for _, part := range [...]string{"password", "passwd", "passphrase", "secret", "secretkey", "token", "credential"} {
			if strings.HasSuffix(strings.TrimSuffix(word, "s"), part) {
				return true
			}
		}
		previous = word
	}
	return false
}

// Hide masks every text and number in a value. What is empty stays empty, so
// that a rule can still ask whether a password is set.
func Hide(v python.Value) python.Value {
	switch kind := v.Kind(); {
	case kind == python.ListKind || kind == python.DictKind:
		return v.Map(func(_ string, member python.Value) python.Value { return Hide(member) })
	case kind == python.BoolKind || v.IsEmpty():
		return v
	}
	return python.Str(Mask)
}

// Redact hides what is under a credential's key, and credentials within text.
func Redact(v python.Value) python.Value {
	if text, ok := v.Text(); ok {
		if redacted := Text(text); redacted != text {
			return python.Str(redacted)
		}
	}
	return v.Map(func(key string, member python.Value) python.Value {
		if IsKey(key) {
			return Hide(member)
		}
		if key == "capabilities" && member.Kind() == python.StrKind {
			return python.Str(maskPairs(capability, Text(member.String())))
		}
		return Redact(member)
	})
}

var (
	urlPassword = regexp.MustCompile(`(://[^/\s:]*:)[^/\s]+@`)
	assignment  = regexp.MustCompile(`([\w.-]+=)[^\s&,;]+`)
	capability  = regexp.MustCompile(`([^:,]+:)[^,]+`)
)

// Text masks the password of a URL, and the value in token=x and the like, as in
// a query or on a kernel's command line.
func Text(text string) string {
	if strings.Contains(text, "@") {
		text = urlPassword.ReplaceAllString(text, "${1}"+Mask+"@")
	}
	if strings.Contains(text, "=") {
		text = maskPairs(assignment, text)
	}
	return text
}

func maskPairs(pattern *regexp.Regexp, text string) string {
	return pattern.ReplaceAllStringFunc(text, func(pair string) string {
		key := pattern.FindStringSubmatch(pair)[1]
		if IsKey(key) || strings.HasSuffix(key, "_sig=") || strings.HasSuffix(key, "ignature=") {
			return key + Mask
		}
		return pair
	})
}
