package redact

import "bytes"

// hints are the words of which any text that the patterns match has at least one. Together they may have 64 bytes.
var hints = []string{"secret", "pass", "mnemon", "token", "authoriz", "signatur", "cookie", "key", "bearer", "://", `\`}

// The hints laid end to end, a bit for each of their bytes: where each begins and ends, and where any byte stands.
var begins, ends, places = layOut(hints)

func layOut(words []string) (begins, ends uint64, places [256]uint64) {
	bit := uint64(1)
	for _, word := range words {
		begins |= bit
		for i, upper := range bytes.ToUpper([]byte(word)) {
			places[word[i]] |= bit
			places[upper] |= bit
			if i == len(word)-1 {
				ends |= bit
			}
			bit <<= 1
		}
	}
	return begins, ends, places
}

// hinted looks for all the hints, in either case, in one pass (shift-and). Every record and key goes through it.
func hinted(text string) bool {
	var matched uint64
	for i := range len(text) {
		if matched = (matched<<1 | begins) & places[text[i]]; matched&ends != 0 {
			return true
		}
	}
	return false
}
