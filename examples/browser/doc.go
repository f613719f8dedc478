// Package browser tests the live page, the report and the drawing of a model in
// Chromium. With -screenshots DIR the tests also save what they see:
//
//	go test -C examples ./browser -screenshots DIR
//
// One of them, page.png, is the picture in the manual.
package browser
