five <- maths[, 1:5]
design <- data.frame(part = factor(c("a", "a", "b", "b", "b")))
.loose <- modifyList(short, list(info_if_converged = FALSE, MHRM_SE_draws = 200))
by_sex <- mixedmirt(five, pupils, 1, fixed = ~ 0 + items + sex + age, draws = 50, technical = .loose)
sloped <- mixedmirt(five, pupils, 1, fixed = ~ 0 + items, itemtype = "2PL", lr.fixed = ~country, draws = 50, technical = short)
schools <- mixedmirt(five, pupils, 1, fixed = ~ 0 + sex, random = list(~ 1 | school, ~ 1 | items), draws = 50, technical = short)
fits <- list(
  mixedmirt(five, pupils, 1, fixed = ~ 0 + items, random = ~ -1 + age | school, draws = 50, technical = short),
  mixedmirt(five, pupils, 1, fixed = ~ 0 + items, itemtype = "2PL", lr.random = ~ 1 | school, draws = 50, technical = short),
  mixedmirt(
    five, pupils, "A = 1-2\nB = 3-5", fixed = ~ 0 + items, lr.fixed = list(A = ~ sex + age, B = ~sex), draws = 50,
    technical = short
  ),
  mixedmirt(five, model = 1, fixed = ~ 0 + part, random = ~ 1 | items, itemdesign = design, SE = FALSE, draws = 50, technical = short),
  mixedmirt(
    five, model = 1, fixed = ~ 0 + part, itemtype = "2PL", itemdesign = design, draws = 50,
    technical = list(BURNIN = 30, SEMCYCLES = 4, NCYCLES = 4, MHRM_SE_draws = 20, RANDSTART = 10, MHcand = 1.5)
  ),
  mixedmirt(Science, pupils[1:392, ], 1, fixed = ~ 0 + sex, itemtype = "gpcm", draws = 50, technical = short),
  mixedmirt(Science, pupils[1:392, ], 1, fixed = ~ 0 + sex, itemtype = "graded", draws = 50, technical = short)
)
columns <- mixedmirt(five, pupils, 1, fixed = ~ 0 + items + sex, return.design = TRUE)
tables <- list(
  summary(schools), coef(sloped), anova(by_sex, sloped), wald(by_sex),
  wald(by_sex, diag(length(wald(by_sex)))[1:2, ])
)
set.seed(6)
effects <- randef(schools, ndraws = 20, thin = 2)
