package count

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/otelmon/otelmon-go/otelmon/internal/bounds"
	"github.com/otelmon/otelmon-go/otelmon/internal/syntax"
)

// waiting says what an undecided result waits for.
func (j *judge) waiting(r *Result, s stretch) string {
	var settled, open, lost int64
	for _, t := range r.Terms {
		settled, open, lost = settled+t.Used.Successes+t.Used.Failures, max(open, t.Used.Pending), max(lost, t.Used.Lost)
	}
	if settled == 0 && open == 0 && lost == 0 {
		return "no trial has come yet"
	}
	if groups := j.blocking(s); len(groups) > 0 {
		return "too little is known of " + nameGroups(groups)
	}
	if why := j.awaitsAmounts(r); why != "" {
		return why
	}
	var doubts int64
	for _, in := range j.listed(false) {
		doubts = max(doubts, j.doubts(in, s))
	}
	if unsure := open + lost + doubts; unsure > 0 && (math.IsNaN(r.Estimate) || j.monitor.verdict(j.bound(s, onlySettled(), nil).Result) != Undecided) {
		return fmt.Sprintf("trials that are open (%d), lost (%d) or in doubt (%d) could have ended either way", open, lost, doubts)
	}

	elapsed := min(s.cut, j.timeline.now).Time().Sub(r.Since)
	wait := (r.MoreTrials - 1) * float64(elapsed)
	switch {
	case math.IsNaN(r.Estimate):
		return "a term has too few trials for an estimate"
	case !(r.MoreTrials < 1000) || wait > float64(year):
		return "the estimate is too near the threshold"
	case r.Window > 0 && float64(elapsed)+wait > float64(r.Window):
		return "at this traffic the window is too short: it would have to be about " + roughly(elapsed+time.Duration(wait))
	case !j.monitor.program.config.Recent || wait < float64(time.Second):
		return fmt.Sprintf("a verdict needs about %.1f times as much data", r.MoreTrials)
	}
	return "a verdict needs about " + roughly(time.Duration(wait)) + " more at the present rate"
}

const poolNeverHolds = "this is a pool of many values, and its rate says nothing of the worst of them"

// awaitsPool reports whether more data could give no verdict: the estimate meets the goal, but
// every group behind it is a pool.
func (j *judge) awaitsPool(r *Result, instances []instance) bool {
	pools := slices.ContainsFunc(instances, func(in instance) bool { return in.group.pool }) &&
		!slices.ContainsFunc(instances, func(in instance) bool { return in.group != noGroup && !in.group.pool })
	return (r.Pool || pools) && decide(r.Op, r.Estimate, r.Estimate, r.Threshold) == Holds
}

// onlySettled returns a function that computes a problem as if nothing were open or lost,
// and then gives the same for it again, once its doubted trials have been reopened.
func onlySettled() func(*bounds.Problem) bounds.Result {
	results := map[*bounds.Problem]bounds.Result{}
	return func(p *bounds.Problem) bounds.Result {
		if _, ok := results[p]; !ok {
			for i := range p.Terms {
				p.Terms[i].Counts.Open = 0
			}
			results[p] = bounds.Compute(p)
		}
		return results[p]
	}
}

// blocking returns the fewest groups, pools and thin ones first, without which the
// monitor's min and max would have a verdict.
func (j *judge) blocking(s stretch) (groups []*groupView) {
	m := j.monitor
	if m.tree.GroupKey != "" || m.Method != Anytime {
		return nil
	}
	size, x := map[*groupView]int64{}, j.expand(s)
	for _, gs := range m.groupings {
		for _, g := range j.groups[gs] {
			if x.ifSeen(g) == nil {
				continue
			}
			if groups, size[g] = append(groups, g), -1; !g.pool {
				size[g] = g.rows[gs.terms[0].index].trials.sum(s.from, s.cut).settled()
			}
		}
	}
	slices.SortStableFunc(groups, func(a, b *groupView) int { return cmp.Compare(size[a], size[b]) })
	// Two groups must remain, or there is nothing to compare.
	most := len(groups) - 2
	n := 1 + sort.Search(max(most, 0), func(i int) bool {
		without := map[*groupView]bool{}
		for _, g := range groups[:i+1] {
			without[g] = true
		}
		return m.verdict(j.bound(s, bounds.Compute, without).Result) != Undecided
	})
	if n > most {
		// Without any to spare, a group that is far behind the others is the cause.
		if n = 1; len(groups) < 2 || 10*size[groups[0]] > size[groups[1]] {
			return nil
		}
	}
	return groups[:n]
}

func nameGroups(groups []*groupView) string {
	const most = 5
	var names []string
	for _, g := range groups[:min(len(groups), most)] {
		if g.symbols[1] == 0 {
			names = append(names, syntax.Quote(g.value))
		} else {
			names = append(names, g.value) // its parts are quoted
		}
	}
	switch text := strings.Join(names, ", "); {
	case len(groups) == 1:
		return "the group " + text
	case len(groups) > most:
		return fmt.Sprintf("the groups %s and %d more", text, len(groups)-most)
	default:
		return "the groups " + text
	}
}

// roughly writes a duration in one unit.
func roughly(d time.Duration) string {
	switch {
	case d >= 2*day:
		return fmt.Sprintf("%.0f days", d.Hours()/24)
	case d >= 2*time.Hour:
		return fmt.Sprintf("%.0f h", d.Hours())
	case d >= 2*time.Minute:
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	return fmt.Sprintf("%.0f s", d.Seconds())
}
