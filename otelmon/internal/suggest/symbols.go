package suggest

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/otelmon/otelmon-go/otelmon/internal/count"
	"github.com/otelmon/otelmon-go/otelmon/internal/rules"
	"github.com/otelmon/otelmon-go/otelmon/internal/symbol"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// ending is what a symbol says of how something went.
type ending int

const (
	neutral ending = iota
	good
	bad
)

var endings = map[string]ending{
	"ok": good, "success": good, "succeeded": good,
	"error": bad, "fail": bad, "failed": bad, "failure": bad, "timeout": bad,
}

// A word is a symbol, with what its text and the rules say of it.
type word struct {
	text, key, value string
	// source is that of the rule that gives it, and rule its place from 1 on. Both are zero without one.
	source rules.Source
	rule   int
	ending ending
	// stem is the text before its ending, which pay=ok and pay=error share.
	stem string
}

func wordOf(text string, list []rules.Rule) word {
	w := word{text: text, value: text}
	if key, value, ok := strings.Cut(text, "="); ok {
		w.key, w.value = key, value
	}
	for i := range list {
		keys, fixed := keysOf(&list[i])
		if slices.Contains(keys, w.key) || !fixed && w.source == 0 && w.key != "" {
			w.source, w.rule = list[i].Source, i+1
		}
	}
	w.stem = strings.TrimRightFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	if w.ending = endings[strings.ToLower(text[len(w.stem):])]; strings.Contains(w.key, "status") && serverError.MatchString(w.value) {
		w.ending = bad
	}
	return w
}

func keysOf(r *rules.Rule) (keys []string, fixed bool) {
	var c count.Config
	if rules.Describe(&c, []rules.Rule{*r}); c.Words {
		return []string{""}, true
	}
	return c.Keys, c.Keys != nil
}

func (w word) String() string { return syntax.QuoteSymbol(w.text) }

// measures reports whether the symbol only describes a span that another names.
func (w word) measures() bool {
	return w.source == rules.Status || w.source == rules.Duration || w.source == rules.Resource
}

// isCall reports whether the symbol stands for a span.
func (w word) isCall() bool {
	return w.source == rules.Route || w.source == rules.Result || w.source == rules.SpanName
}

// subject is what the symbol is about: a route, a span or a step.
func (w word) subject() string {
	if w.ending != neutral && w.stem != "" {
		return w.stem[:len(w.stem)-1]
	}
	return w.value
}

// short is the end of the subject, for names: Charge for shop.PaymentService/Charge.
func (w word) short() string {
	subject := w.subject()
	if i := strings.LastIndexByte(subject, '/'); i > 0 && strings.Contains(subject[:i], ".") {
		return subject[i+1:]
	} else if subject == "/" {
		return "root"
	} else if !strings.ContainsFunc(subject, unicode.IsLetter) {
		return w.text
	}
	return subject
}

// topic is equal for symbols of which a monitor would say the same.
func (w word) topic() string {
	switch {
	case w.source == rules.Status:
		return "status"
	case w.source == rules.Duration:
		return "duration"
	case w.ending != neutral:
		return w.stem
	}
	return w.text
}

var (
	serverError = regexp.MustCompile(`^5(\d\d|xx)$`)
	idKey       = regexp.MustCompile(`(?i:(^|[._ -])(id|uuid|guid|user|session|email|token|ip|address))$|[a-z]I[dD]$`)
	// These are a long number, a number as part of a path or a name, a long hexadecimal
	// text, a mail or IP address, a query, and what a Collector would expand.
	idText = regexp.MustCompile(`\d{5}|[/#:]\d+(/|$| )|\pL[ _-]\d{2,}$|(?i:[0-9a-f]{16}|[0-9a-f]{8}-[0-9a-f]{4})|\w@\w+\.\w|\d+\.\d+\.\d+\.\d+|\?\w+=|\$[${]`)
	token  = regexp.MustCompile(`[0-9A-Za-z]{8,}`)
	digits = regexp.MustCompile(`\d+`)
	probe  = regexp.MustCompile(`(?i)(^|[^a-z])(health(z|check)?|ready(z)?|readiness|live(z|ness)|ping|metrics)($|[^a-z])`)
)

// hasID reports whether the symbol looks as if it named one user, order or machine.
func (w word) hasID() bool {
	if w.source != rules.Result && idKey.MatchString(w.key) || idText.MatchString(w.key) || idText.MatchString(w.value) {
		return true
	}
	// Names such as GetOrderV2 and Base64Decode have both cases, and one number.
	return slices.ContainsFunc(token.FindAllString(w.text, -1), func(t string) bool {
		numbers := len(digits.FindAllString(t, -1))
		return numbers > 1 || numbers == 1 && t == strings.ToUpper(t)
	})
}

// usable reports whether a monitor should name the symbol.
func (w word) usable() bool {
	pool := w.value == symbol.Overflow || w.source == rules.Route && w.value == rules.UnknownRoute
	return !pool && !w.hasID() && (!w.isCall() || !probe.MatchString(w.subject()))
}
