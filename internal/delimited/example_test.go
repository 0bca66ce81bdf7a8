package delimited_test

import (
	"fmt"

	"github.com/gauntlet/gauntlet/internal/delimited"
)

func Example() {
	text, _ := delimited.Text([]byte("My friends\r\n\r\nSource;Target\r\nann;bo\r\n"))
	table, _ := delimited.Find(text, func(header []string) bool { return delimited.Column(header, "source") >= 0 })
	err := table.Rows(func(line int, fields []string) error {
		fmt.Println("line", line, fields)
		return nil
	})
	fmt.Println(table.Header, err)
	// Output:
	// line 4 [ann bo]
	// [Source Target] <nil>
}
