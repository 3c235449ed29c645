package saved

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func read(content string, e encoding.Encoding) (string, error) {
	var html []byte
	file := File{Content: io.NewSectionReader(strings.NewReader(content), 0, int64(len(content))), Encoding: e, Step: func(float64) error { return nil }}
	err := file.Read(func(r io.Reader) (err error) {
		html, err = io.ReadAll(r)
		return err
	})
	return string(html), err
}

func encode(t *testing.T, e encoding.Encoding, text string) string {
	t.Helper()
	encoded, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func zip(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	w.Close()
	return packed.String()
}

func mhtml(parameters string, parts ...string) string {
	return "From: <Saved by a browser>\r\nContent-Type: multipart/related;\r\n\tboundary=\"B\"" + parameters + "\r\n\r\n--B\r\n" +
		strings.Join(parts, "\r\n--B\r\n") + "\r\n--B--\r\n"
}

func TestEveryFormOfAPageGivesTheSameText(t *testing.T) {
	const text = "<p>山下有小磨坊。"
	gbk, late := encode(t, Encoding("gbk"), text), "<!--"+strings.Repeat(" ", 50_000)+"-->"
	for name, form := range map[string]struct{ content, flag string }{
		"UTF-8":               {content: late + strings.Repeat(text, 9000)},
		"misdeclared UTF-8":   {content: "<meta charset=gbk>" + text},
		"UTF-8 and a flag":    {content: text, flag: "gbk"},
		"cut short":           {content: text + "猫"[:2]},
		"a mark and a fault":  {content: "\uFEFF<meta charset=gbk>\xff" + text},
		"a late meta":         {content: late + "<META CHARSET='GB2312'>" + gbk},
		"a meta after text":   {content: gbk + `<meta content="text/html; charset = gbk" http-equiv="Content-Type">`},
		"false metas":         {content: `<!--<meta charset=big5>--><script>"<meta charset=big5>"</script><meta content="charset=big5"><meta charset=x><meta charset=gbk>` + gbk},
		"an XML declaration":  {content: `<?xml version="1.0" encoding="GBK"?>` + gbk},
		"a flag":              {content: "<meta charset=big5>" + gbk, flag: "GBK"},
		"UTF-16LE":            {content: encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), text)},
		"UTF-16BE as XML":     {content: encode(t, Encoding("utf-16be"), "<?xml?>"+text)},
		"UTF-16 by a flag":    {content: encode(t, Encoding("utf-16le"), text), flag: "utf_16le"},
		"ISO-2022-JP":         {content: "<meta charset=iso-2022-jp>" + encode(t, Encoding("iso-2022-jp"), text)},
		"gzip":                {content: zip(late + "<meta charset=gbk>" + gbk)},
		"gzipped MHTML":       {content: zip(mhtml("", "Content-Type: image/png\r\n\r\nx", "Content-Type: text/html\r\n\r\n"+text))},
		"MHTML with a start":  {content: mhtml(`; start="<b>"`, "Content-Type: text/html\r\n\r\nframe", "Content-Type: text/html\r\nContent-ID: <b>\r\n\r\n"+text)},
		"MHTML in base64":     {content: mhtml("", "Content-Type: text/html; charset=gbk\r\nContent-Transfer-Encoding: base64\r\n\r\n"+base64.StdEncoding.EncodeToString([]byte(gbk)))},
		"MHTML with one part": {content: "MIME-Version: 1.0\nContent-Type: text/html\nContent-Transfer-Encoding: Quoted-Printable\n\n<p>=E5=B1=\n=B1下有小磨坊。"},
	} {
		if got, err := read(form.content, Encoding(form.flag)); err != nil || !strings.Contains(got, text) || strings.Contains(got, "Content-Type:") {
			t.Errorf("%s gave %.80q, %v", name, got, err)
		}
	}
}

func TestWhatCannotBeReadNamesItsCause(t *testing.T) {
	page := strings.Repeat("<p>Text.", 1000)
	whole := mhtml("", "Content-Type: text/html\r\n\r\n"+page)
	for content, want := range map[string]string{
		page + "caf\xe9 noir":                                 "declares no encoding; name its encoding with --encoding",
		"<meta charset=klingon>caf\xe9 noir":                  `unknown encoding "klingon"`,
		"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x01\x00": "binary data",
		zip("%PDF-1.7\n1 0 obj"):                              "binary data",
		zip(page)[:50]:                                        "gzip data is cut short",
		whole[:len(whole)-100]:                                "MHTML data is cut short",
		mhtml("", "Content-Type: image/png\r\n\r\nx"):         "no HTML part",
	} {
		if _, err := read(content, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: %v, want %q", content, err, want)
		}
	}
}

func TestTheLimitHoldsOnceUnpacked(t *testing.T) {
	m := progressReader{source: strings.NewReader("more"), step: func() error { return nil }, read: MaxSize - 3}
	if _, err := io.ReadAll(&m); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
