#include "cli/publish.h"
