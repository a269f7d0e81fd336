// Package redact is the one step that takes secrets out of anything printed, returned or stored.
//
// It knows a secret by its value, once registered, and by the name or place in which it stands.
// Start with JSON and Text.
package redact

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// shortestSecret keeps a placeholder such as "x" from blanking every x in the output.
const shortestSecret = 8

const secretName = `(?:secret|password|passphrase|mnemonic|token|authorization|signature|cookie|(?:api|secret|private|access|listen)[-_]?key)`

var (
	fieldName = regexp.MustCompile(`(?i)` + secretName + `$`)
	patterns  = []*regexp.Regexp{
		regexp.MustCompile(`(?i)(bearer\s+)[\w.~+/=-]{16,}`),
		regexp.MustCompile(`(?i)(` + secretName + `=)[^\s&"'\\]+`),
		regexp.MustCompile(`(?i)(` + secretName + `\\*"\s*:\s*\\*")[^"\\]+`),
	}
	urlCredentials = regexp.MustCompile(`://[^\s/@"]+@`)

	mu      sync.RWMutex
	secrets []string // guarded by mu, and replaced whole; longest first, so that none leaves part of another behind
)

// Register makes a value secret for the rest of the process.
func Register(secret string) {
	mu.Lock()
	defer mu.Unlock()
	if len(secret) < shortestSecret || slices.Contains(secrets, secret) {
		return
	}
	secrets = slices.SortedFunc(slices.Values(append(slices.Clone(secrets), secret)), func(a, b string) int { return len(b) - len(a) })
}

func registered() []string {
	mu.RLock()
	defer mu.RUnlock()
	return secrets
}

func suspect(text string) bool {
	return hinted(text) || slices.ContainsFunc(registered(), func(secret string) bool { return strings.Contains(text, secret) })
}

// Text masks registered secrets, bearer tokens, credentials in URLs, and values given to secret-like names.
func Text(text string) string {
	if !suspect(text) {
		return text
	}
	for _, secret := range registered() {
		text = strings.ReplaceAll(text, secret, Mask)
	}
	for _, pattern := range patterns {
		text = pattern.ReplaceAllString(text, "${1}"+Mask)
	}
	return urlCredentials.ReplaceAllString(text, "://"+Mask+"@")
}

// JSON masks the value of every secret-like field, and passes every string through Text.
// Numbers keep their digits. Input that isn't JSON is masked as text.
func JSON(data []byte) []byte {
	if !suspect(string(data)) {
		return data
	}
	var out bytes.Buffer
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	if err := copyMasked(jsontext.NewEncoder(&out, lenient...), jsontext.NewDecoder(bytes.NewBuffer(data), lenient...)); !errors.Is(err, io.EOF) {
		return []byte(Text(string(data)))
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}

func copyMasked(enc *jsontext.Encoder, dec *jsontext.Decoder) error {
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return err
		}
		secretField := false
		if token.Kind() == '"' {
			text := token.String()
			if suspect(text) {
				kind, length := dec.StackIndex(dec.StackDepth())
				secretField = kind == '{' && length%2 == 1 && fieldName.MatchString(text)
				token = jsontext.String(Text(text))
			}
		}
		if err := enc.WriteToken(token); err != nil {
			return err
		}
		if secretField {
			if err := errors.Join(dec.SkipValue(), enc.WriteToken(jsontext.String(Mask))); err != nil {
				return err
			}
		}
	}
}
