package loosejson

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// encodingOf goes by the byte order mark, else by the zeros around the first character, which is
// ASCII. It is nil for plain UTF-8.
func encodingOf(head []byte) encoding.Encoding {
	has := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case len(head) < 4:
		return nil
	case has("\xef\xbb\xbf"):
		return unicode.UTF8BOM
	case has("\x00\x00"):
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case head[2] == 0 && head[3] == 0:
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case has("\xfe\xff") || head[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case has("\xff\xfe") || head[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	}
	return nil
}

// UTF8 converts r, which starts with head, from whichever Unicode encoding it is in.
func UTF8(r io.Reader, head []byte) io.Reader {
	if e := encodingOf(head); e != nil {
		return e.NewDecoder().Reader(r)
	}
	return r
}
