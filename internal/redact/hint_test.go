package redact

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestHintedAgreesWithAPlainSearch(t *testing.T) {
	random, found := rand.New(rand.NewPCG(1, 2)), map[bool]int{}
	for range 20000 {
		var text string
		for range random.IntN(5) {
			hint := hints[random.IntN(len(hints))]
			piece := hint[random.IntN(2) : len(hint)-random.IntN(min(2, len(hint)))]
			text += []string{piece, strings.ToUpper(piece), piece + "é"}[random.IntN(3)]
		}
		want := slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(strings.ToLower(text), hint) })
		if found[want]++; hinted(text) != want {
			t.Fatalf("hinted(%q) = %t", text, !want)
		}
	}
	if found[true] < 1000 || found[false] < 1000 {
		t.Errorf("the texts are one-sided: %v", found)
	}
}

func TestEverySecretNameIsMasked(t *testing.T) {
	for name := range strings.FieldsSeq("secret password passphrase mnemonic token authorization signature cookie apiKey private_key listen-key") {
		for _, name := range []string{name, strings.ToUpper(name)} {
			if got := Text(name + "=abc"); got != name+"="+Mask {
				t.Errorf("got %s", got)
			}
		}
	}
}
