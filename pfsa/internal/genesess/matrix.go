package genesess

// The arithmetic of soft edges. It is written out for softStates, as a loop or a
// call for so few numbers would take longer than the sums.
const softStates = 10

type (
	softRow    [softStates]float64
	softMatrix [softStates]softRow
)

func dot(a, b *softRow) float64 {
	return (a[0]*b[0] + a[1]*b[1] + a[2]*b[2] + a[3]*b[3] + a[4]*b[4]) + (a[5]*b[5] + a[6]*b[6] + a[7]*b[7] + a[8]*b[8] + a[9]*b[9])
}

func (r *softRow) addScaled(factor float64, other *softRow) {
	r[0], r[1], r[2], r[3], r[4] = r[0]+factor*other[0], r[1]+factor*other[1], r[2]+factor*other[2], r[3]+factor*other[3], r[4]+factor*other[4]
	r[5], r[6], r[7], r[8], r[9] = r[5]+factor*other[5], r[6]+factor*other[6], r[7]+factor*other[7], r[8]+factor*other[8], r[9]+factor*other[9]
}

// after returns the row times the matrix: weights of states, one symbol on.
func (m *softMatrix) after(r *softRow) (next softRow) {
	for to := range next {
		next[to] = (r[0]*m[0][to] + r[1]*m[1][to] + r[2]*m[2][to] + r[3]*m[3][to] + r[4]*m[4][to]) +
			(r[5]*m[5][to] + r[6]*m[6][to] + r[7]*m[7][to] + r[8]*m[8][to] + r[9]*m[9][to])
	}
	return next
}

// before returns the matrix times the column: likelihoods by state, one symbol back.
func (m *softMatrix) before(column *softRow) (behind softRow) {
	for q := range behind {
		behind[q] = dot(&m[q], column)
	}
	return behind
}
