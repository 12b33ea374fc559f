// careers: 1200000
#define LEDGERS "gold", "days", "earned", "wins"
#include "twin.h"

static inline int reroll_low(uint64_t *rng) {
    int die = d(rng, 6);
    return die <= 2 ? d(rng, 6) : die;
}

static inline void career(uint64_t *rng, double *ledger) {
    int gold = 0, days = 0, earned = 0, wins = 0, rank = 2;
    for (int bout = 0; bout < 40; bout++) {
        int a = d(rng, 20), b = d(rng, 20), sum = 0, lowest = 6, die;
        for (int i = 0; i < 4; i++) die = d(rng, 6), sum += die, lowest = die < lowest ? die : lowest;
        if ((a > b ? a : b) + rank >= sum - lowest + 6) {
            wins++, rank += rank < 8;
            for (int i = 0; i < rank; i++) earned += d(rng, 6) * 10;
        } else {
            rank = rank > 3 ? rank - 2 : 1;
            gold += (reroll_low(rng) + reroll_low(rng)) * 10;
        }
        do days += die = d(rng, 6);
        while (die == 6);
    }
    ledger[0] = gold, ledger[1] = days, ledger[2] = earned, ledger[3] = wins;
}
