// careers: 400000
#define LEDGERS "gold", "days", "errands"
#include "twin.h"

#define PAY(amount) \
    for (due = amount; purse < due; errands++) days += 30, purse += (d(rng, 6) + d(rng, 6)) * 500; \
    purse -= due, gold += due

static inline void career(uint64_t *rng, double *ledger) {
    int days = 0, errands = 0;
    double gold = 0, purse = 3000, due;
    while (days < 3650) {
        PAY(d(rng, 4) * 100);
        for (double cost = 1200;; cost *= 0.5) {
            PAY(cost);
            days += 10;
            if (d(rng, 100) <= 62) { purse += 1100; break; }
            if (d(rng, 20) < 8) break;
        }
    }
    ledger[0] = gold, ledger[1] = days, ledger[2] = errands;
}
