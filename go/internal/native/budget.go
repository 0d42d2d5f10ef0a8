package native

/*
#include "base/system.h"
#include "exec/session.h"
#include "ocr/ocr.h"

#include <stdlib.h>

static void join_session(void *handle, cr_budget *whole)
{
    coracle_session *session = handle;
    if (session->context.budget.whole != whole) {
        cr_session_trim(session);
        cr_session_share_budget(session, whole);
    }
}

static void join_ocr(void *handle, cr_budget *whole)
{
    coracle_ocr *ocr = handle;
    if (ocr->budget.whole != whole) {
        cr_ocr_trim(ocr);
        ocr->budget.whole = whole;
    }
}
*/
import "C"

import (
	"context"
	"sync/atomic"
	"unsafe"
)

// Budget counts memory against a limit, for Go and for any number of the engine's sessions together. A session's working
// memory goes on counting after its run, until it is trimmed.
type Budget C.cr_budget

// NewBudget gives one that is never freed, since sessions may outlive whoever made it.
func NewBudget() *Budget { return (*Budget)(C.calloc(1, C.sizeof_cr_budget)) }

// Used is in bytes.
func (b *Budget) Used() int64 { return atomic.LoadInt64((*int64)(&b.used)) }

// Limit is at least 1, once it is set.
func (b *Budget) Limit() int64 { return atomic.LoadInt64((*int64)(&b.limit)) }

// SetLimit takes nothing back that is in use.
func (b *Budget) SetLimit(bytes int64) { atomic.StoreInt64((*int64)(&b.limit), max(bytes, 1)) }

// Refusals counts how often it had no room.
func (b *Budget) Refusals() int64 { return atomic.LoadInt64((*int64)(&b.refusals)) }

// Take reports whether there was room.
func (b *Budget) Take(bytes int64) bool {
	var failure C.coracle_error
	return C.cr_budget_take((*C.cr_budget)(b), C.int64_t(bytes), &failure) == C.CORACLE_OK
}

// GiveBack undoes [Budget.Take].
func (b *Budget) GiveBack(bytes int64) { atomic.AddInt64((*int64)(&b.used), -bytes) }

// Account is where the calls made with a context count their memory.
type Account struct {
	Budget *Budget                 // for working memory
	Take   func(bytes int64) error // for what is about to be allocated in Go
}

type accountKey struct{}

// WithAccount gives a context for the calls of one job.
func WithAccount(ctx context.Context, account Account) context.Context {
	return context.WithValue(ctx, accountKey{}, account)
}

// Charge comes before a large allocation in Go, or with a negative amount after that is dropped. Without an account it does nothing.
func Charge(ctx context.Context, bytes int64) error {
	if account, has := ctx.Value(accountKey{}).(Account); has {
		return account.Take(bytes)
	}
	return nil
}

func budgetOf(ctx context.Context) *C.cr_budget {
	account, _ := ctx.Value(accountKey{}).(Account)
	return (*C.cr_budget)(account.Budget)
}

// JoinSession comes before a run. A session that last ran on another budget starts afresh.
func JoinSession(ctx context.Context, session unsafe.Pointer) { C.join_session(session, budgetOf(ctx)) }

// JoinOCR is [JoinSession] for a pipeline's handle.
func JoinOCR(ctx context.Context, ocr unsafe.Pointer) { C.join_ocr(ocr, budgetOf(ctx)) }

// UsableMemory is the container's limit, or else the machine's memory.
func UsableMemory() int64 { return int64(C.cr_usable_memory()) }
