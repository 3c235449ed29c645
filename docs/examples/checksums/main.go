// Checksums writes FILE.sha256 for each file that it is given. If it is stopped
// or killed, the next run does only the files that are left.
package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/quern-tui/quern/tui/work"
)

func main() {
	if err := work.Each(context.Background(), "checksums", os.Args[1:], checksum, work.Resumable()); err != nil {
		log.Fatal(err)
	}
}

func checksum(ctx context.Context, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	hash := sha256.New()
	for done := int64(0); done < info.Size(); done += 1 << 20 {
		if _, err := io.Copy(hash, io.LimitReader(file, 1<<20)); err != nil {
			return err
		}
		if work.Progress(ctx, done, info.Size()); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	line := fmt.Sprintf("%x  %s\n", hash.Sum(nil), path)
	fmt.Print(line)
	return os.WriteFile(path+".sha256", []byte(line), 0o666)
}
