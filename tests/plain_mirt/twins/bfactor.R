numbered <- bfactor(maths, c(1, 1, 1, 1, 2, 2, 2, NA), guess = rep(0.05, 8), quadpts = 9, TOL = 0.02)
named <- bfactor(maths, "P = M1PTI1, M1PTI2, M1PTI3, M1PTI6\nQ = 5-8", quadpts = 9, TOL = 0.02)
testlet <- bfactor(
  maths, rep(1:2, each = 4), "G = 1-8\nCONSTRAIN = (1, a1, a2), (5, a1, a3)\nCOV = S1*S1, S2*S2", quadpts = 9, TOL = 0.02
)
two_tier <- bfactor(maths, rep(1:2, 4), "G = 1-4\nH = 5-8\nCOV = G*H", quadpts = 5, TOL = 0.05)
tables <- list(
  anova(numbered, named), coef(testlet, simplify = TRUE), summary(named), itemfit(named, QMC = TRUE, quadpts = 300),
  M2(named, QMC = TRUE, quadpts = 300), residuals(named, QMC = TRUE, quadpts = 300),
  itemplot(named, 2, drop.zeros = TRUE, npts = 5)
)
