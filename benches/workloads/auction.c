// careers: 600000
#define LEDGERS "gold", "days", "lots"
#include "twin.h"

static const int rival_limit[21] = {0,   300, 300, 300, 550,  550,  550,  550,  550,  800, 800,
                                    800, 800, 800, 800, 1400, 1400, 1400, 1400, 2500, 6000};

static inline void career(uint64_t *rng, double *ledger) {
    int budget = 15000, days = 0, lots = 0;
    for (int lot = 0; lot < 40; lot++) {
        days += d(rng, 6);
        int limit = rival_limit[d(rng, 20)], bid = (d(rng, 4) + d(rng, 4)) * 25;
        while (bid < limit && bid < 1200) bid += d(rng, 6) * 50;
        if (bid >= limit && bid <= budget) budget -= bid, lots++;
    }
    ledger[0] = 15000 - budget, ledger[1] = days, ledger[2] = lots;
}
