package atomicfile

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestAFileThatIsOpenElsewhereIsWaitedFor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "report.html")
	write := func(text string) error {
		return Write(path, func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return err
		})
	}
	if err := write("old"); err != nil {
		t.Fatal(err)
	}
	reader, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := write("lost"); err == nil || !strings.Contains(err.Error(), "close the program that has the file open") {
		t.Errorf("the error is %v", err)
	}
	time.AfterFunc(20*time.Millisecond, func() { reader.Close() })
	if err := write("new"); err != nil {
		t.Error(err)
	}
	text, _ := os.ReadFile(path)
	if left, _ := os.ReadDir(filepath.Dir(path)); string(text) != "new" || len(left) != 1 {
		t.Errorf("the file holds %q, and the folder %v", text, left)
	}
}
