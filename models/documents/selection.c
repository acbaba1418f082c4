#include "models/documents/selection.h"

size_t selection_documents(const struct selection *selection, int64_t *positions, size_t count)
{
    if (!selection->document_at) {
        return count;
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        positions[kept] = selection->document_at(selection->context, positions[i]);
        kept += positions[kept] >= 0;
    }
    return kept;
}
