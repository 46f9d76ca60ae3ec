// Doubly linked rings. A head is one more link, and a link that is in no list is all zeros.
#ifndef LFI_LIST_H
#define LFI_LIST_H

#include <stdbool.h>
#include <stddef.h>

struct link {
    struct link *next, *previous;
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CONTAINER(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))

// The head is in no item, so no pointer to one may be made from it.
#define ITEM_OR_NULL(link, head, type, member)                                                     \
    ((link) == (head) ? NULL : CONTAINER(link, type, member))

// The body may remove `item`, but no other.
#define FOR_EACH(type, item, head, member)                                                         \
    for (type *item = ITEM_OR_NULL((head)->next, head, type, member), *item##_next;                \
         item && (item##_next = ITEM_OR_NULL(item->member.next, head, type, member), true);        \
         item = item##_next)
// NOLINTEND(bugprone-macro-parentheses)

static inline void list_init(struct link *head) {
    head->next = head->previous = head;
}

static inline bool list_is_empty(const struct link *head) {
    return head->next == head;
}

static inline bool is_linked(const struct link *link) {
    return link->next;
}

// Before a head is at the end of its list.
static inline void list_insert_before(struct link *place, struct link *link) {
    *link = (struct link){place, place->previous};
    place->previous = place->previous->next = link;
}

// Does nothing if it is in no list.
static inline void list_remove(struct link *link) {
    if (!is_linked(link))
        return;
    link->previous->next = link->next;
    link->next->previous = link->previous;
    *link = (struct link){0};
}

#endif
