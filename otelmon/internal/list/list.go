// Package list has a doubly linked list whose links lie in its items. Unlike
// container/list, it allocates nothing.
package list

// Link is an item's place in a [List]. The zero value is in none.
type Link[T any] struct {
	prev, next *Link[T]
	list       *List[T]
	item       *T
}

// List is a list of items. The zero value is empty.
type List[T any] struct {
	front, back *Link[T]
	len         int
}

// Len returns the number of items.
func (l *List[T]) Len() int { return l.len }

// Front returns the first item, or nil.
func (l *List[T]) Front() *T { return l.front.get() }

// Back returns the last item, or nil.
func (l *List[T]) Back() *T { return l.back.get() }

// PushBack makes an item the last, by a link that it owns. The item leaves any
// list that it was in.
func (l *List[T]) PushBack(item *T, link *Link[T]) {
	link.Remove()
	link.list, link.item, link.prev = l, item, l.back
	if l.back == nil {
		l.front = link
	} else {
		l.back.next = link
	}
	l.back = link
	l.len++
}

// Listed reports whether the item is in a list.
func (k *Link[T]) Listed() bool { return k.list != nil }

// Next returns the following item, or nil.
func (k *Link[T]) Next() *T { return k.next.get() }

// Prev returns the item before, or nil.
func (k *Link[T]) Prev() *T { return k.prev.get() }

// Remove takes the item out of its list, if it is in one.
func (k *Link[T]) Remove() {
	l := k.list
	if l == nil {
		return
	}
	if k.prev == nil {
		l.front = k.next
	} else {
		k.prev.next = k.next
	}
	if k.next == nil {
		l.back = k.prev
	} else {
		k.next.prev = k.prev
	}
	*k = Link[T]{}
	l.len--
}

func (k *Link[T]) get() *T {
	if k == nil {
		return nil
	}
	return k.item
}
