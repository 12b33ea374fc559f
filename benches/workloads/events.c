// careers: 4000000
#define LEDGERS "gold", "days", "disasters"
#include "twin.h"

static const int last[] = {4, 9, 15, 22, 28, 35, 41, 48, 54, 60, 67, 73, 79, 84, 88, 92, 95, 97, 99, 100};
static const int costs[] = {10, 25, 40, 75, 90, 120, 150, 200, 260, 300, 380, 450, 520, 600, 750, 900, 1200, 2000, 3500, 9000};
static const int times[] = {1, 1, 2, 2, 3, 1, 4, 2, 5, 3, 6, 2, 7, 4, 8, 5, 9, 10, 14, 0};
static int cost_of[101], time_of[101];

__attribute__((constructor)) static void fill(void) {
    for (int roll = 1, row = 0; roll <= 100; roll++) {
        row += roll > last[row];
        cost_of[roll] = costs[row], time_of[roll] = times[row];
    }
}

static inline void career(uint64_t *rng, double *ledger) {
    int gold = 0, days = 0, disasters = 0;
    for (int month = 0; month < 120; month++) {
        int roll = d(rng, 100);
        gold += cost_of[roll], days += time_of[roll], disasters += roll == 100;
    }
    ledger[0] = gold, ledger[1] = days, ledger[2] = disasters;
}
