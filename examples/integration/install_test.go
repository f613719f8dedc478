package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/otelmon/otelmon-go/internal/testenv"
)

const module = "github.com/otelmon/otelmon-go"

func run(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return string(out)
}

// newUser makes a module outside the checkout, with the README's program in it.
func newUser(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	run(t, dir, nil, "go", "mod", "init", "example.com/user")
	write(t, filepath.Join(dir, "main.go"), program(snippets(t, "README.md", "go")[0]))
	return dir
}

func TestUseFromACheckout(t *testing.T) {
	dir := newUser(t)
	var steps string
	for _, s := range snippets(t, "README.md", "sh") {
		if strings.Contains(s, "-replace") {
			steps = regexp.MustCompile(`=\.\./otelmon-go\b`).ReplaceAllLiteralString(s, `="$CHECKOUT"`)
		}
	}
	run(t, dir, []string{"CHECKOUT=" + testenv.Root()}, testenv.Program(t, "sh"), "-ec", steps)
	run(t, dir, nil, "go", "build", "-o", os.DevNull, ".")

	for dep := range strings.FieldsSeq(run(t, dir, nil, "go", "list", "-deps", module+"/otelmon")) {
		if regexp.MustCompile(`exporters|grpc|protobuf|collector|chromedp|prometheus|cobra|^testing$`).MatchString(dep) {
			t.Errorf("importing otelmon pulls in %s", dep)
		}
	}

	bin := t.TempDir()
	run(t, testenv.Root(), []string{"GOBIN=" + bin}, "go", "install", "./otelmon/cmd/otelmon")
	wantCommand(t, bin)
}

// Git serves the last commit in place of the module's address, and may use
// nothing but files.
func TestUseFromAGitURL(t *testing.T) {
	if os.Getenv("CI") == "" {
		t.Skip("it adds this commit to the module cache, so it runs only with CI=true")
	}
	commit := strings.TrimSpace(run(t, testenv.Root(), nil, testenv.Program(t, "git"), "rev-parse", "HEAD"))
	bin := t.TempDir()
	env := []string{
		"GOBIN=" + bin, "GOPRIVATE=github.com/otelmon", "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://" + testenv.Root() + ".insteadOf", "GIT_CONFIG_VALUE_0=https://" + module,
	}
	run(t, bin, env, "go", "install", module+"/otelmon/cmd/otelmon@"+commit)
	wantCommand(t, bin)

	dir := newUser(t)
	run(t, dir, env, "go", "get", module+"/otelmon@"+commit)
	run(t, dir, env, "go", "mod", "tidy")
	run(t, dir, env, "go", "build", "-o", os.DevNull, ".")
}

func wantCommand(t *testing.T, bin string) {
	t.Helper()
	write(t, filepath.Join(bin, "coin.txt"), "toss heads\ntoss tails\n")
	if out := run(t, bin, nil, filepath.Join(bin, "otelmon"), "eval", "--json", "-e", "P(heads | toss)", "coin.txt"); !strings.Contains(out, `"estimate":0.5`) {
		t.Errorf("the command printed %s", out)
	}
}
