package article

import "bytes"

// An appearance is how a browser would show an element, as far as its tag and attributes say.
type appearance uint32

const (
	undisplayed appearance = 1 << iota // it takes no room
	invisible                          // it takes room, and what is inside may be visible again
	visible
	offscreen   // it is for screen readers alone
	decorative  // screen readers skip it, but others see it
	collapsible // a set of tabs or panels, which a click opens
	panel       // it is one such panel, if it is hidden
	popup       // it covers the page when it is shown
	icon        // its text is the name of a glyph
	raised
	lowered
	struck
	ownLine     // it is displayed as a block
	keepsLines  // its line ends count
	keepsIndent // and so does the white space that begins a line
	keepsSpace  // all its white space counts
	unmarked    // its list has no bullets or numbers
	layout      // its table holds no data
	drawing     // it draws a formula, whose source may be beside it
	symbolic    // its picture is a formula or an emoji
	textless    // it has no opacity, or its font no size

	unseen = undisplayed | invisible | offscreen
)

// styleAppearance reads CSS declarations that are in lower case and without spaces.
func styleAppearance(style []byte) (a appearance) {
	var flat, clipped bool
	for declaration := range bytes.SplitSeq(style, []byte(";")) {
		property, value, _ := bytes.Cut(bytes.TrimSuffix(declaration, []byte("!important")), []byte(":"))
		switch string(property) {
		case "display":
			switch a &^= undisplayed | ownLine; string(value) {
			case "none":
				a |= undisplayed
			case "block", "flex", "grid", "list-item":
				a |= ownLine
			}
		case "visibility":
			switch a &^= invisible | visible; string(value) {
			case "hidden", "collapse":
				a |= invisible
			case "visible":
				a |= visible
			}
		case "content-visibility":
			a |= when(string(value) == "hidden", undisplayed)
		case "opacity", "font-size":
			a |= when(isZero(value), textless)
		case "left", "top", "text-indent", "margin-left":
			a |= when(len(value) > 0 && value[0] == '-' && integer(value[1:], 0) >= 999, offscreen)
		case "clip", "clip-path":
			a |= when(bytes.HasPrefix(value, []byte("rect(0")) || bytes.HasPrefix(value, []byte("rect(1px")) || string(value) == "inset(50%)", offscreen)
		case "height", "max-height", "width":
			flat = flat || isZero(value)
		case "overflow", "overflow-y":
			clipped = string(value) == "hidden"
		case "vertical-align":
			a |= when(string(value) == "super", raised) | when(string(value) == "sub", lowered)
		case "text-decoration", "text-decoration-line":
			a |= when(bytes.Contains(value, []byte("line-through")), struck)
		case "white-space":
			a |= when(string(value) == "pre", keepsSpace) | when(bytes.HasPrefix(value, []byte("pre")), keepsLines) |
				when(string(value) == "pre-wrap" || string(value) == "break-spaces", keepsLines|keepsIndent)
		case "list-style", "list-style-type":
			a |= when(string(value) == "none", unmarked)
		}
	}
	return a | when(flat && clipped, undisplayed)
}

// isZero holds for such lengths as "0" and "0.0px".
func isZero(length []byte) bool {
	return len(length) > 0 && length[0] == '0' && !bytes.ContainsAny(length, "123456789")
}
