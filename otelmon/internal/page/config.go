package page

// badConfig heads every view while the configuration file is not in force.
func (d *document) badConfig() {
	c := d.view.Config
	if c == nil || c.Error == "" {
		return
	}
	d.Put(`<div class="card alarm" id="config" role="alert"><h3>The configuration file has an error</h3>`+
		`<p><code>{}</code> is not in force as it is now. The monitors are those of the version that was loaded at {}.</p><pre>`, c.Path, moment(c.Loaded, d.view.Time))
	d.lines(c.Error)
	d.Put(`</pre></div>`)
}

func (d *document) configNote() {
	if c := d.view.Config; c != nil {
		d.Put(`<p>Configuration: <code>{}</code>, loaded at {}.</p>`, c.Path, moment(c.Loaded, d.view.Time))
	}
}
