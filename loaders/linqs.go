package loaders

import (
	"cmp"
	"errors"

	"github.com/gauntlet/gauntlet/internal/delimited"
)

// readLINQS reads NAME.content, whose lines are an id, the features and a class, and NAME.cites.
func (f File) readLINQS(p *parts) (*draft, error) {
	var n *nodeReader
	p.text(func(text string) error {
		body := delimited.Body{Text: text, Separator: separatorOf(delimited.FirstRecord(text))}
		n = f.nodeReader(body.Separator)
		n.notes.count(body.DropComments(true), "skipped %d comments among the nodes")
		err := body.Each(func(line int, fields []string) error {
			if fields = delimited.Trim(fields); len(fields) < 2 {
				return errors.New("it must hold an id, the features and a class")
			}
			return n.readNode(line, fields[0], fields[len(fields)-1], "", fields[1:len(fields)-1])
		})
		return cmp.Or(err, n.endNodes())
	}, "*.content")
	if p.err != nil {
		return nil, p.err
	}
	return f.readEdgeFile(p, n.roster, "*.cites")
}
