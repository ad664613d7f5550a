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
	folder, err := os.MkdirTemp("", "rename") // Wine 8 lacks what the removal of a t.TempDir needs
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(folder, "report.html")
	defer os.Remove(folder)
	defer os.Remove(path)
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
	if left, _ := os.ReadDir(folder); string(text) != "new" || len(left) != 1 {
		t.Errorf("the file holds %q, and the folder %v", text, left)
	}
}
