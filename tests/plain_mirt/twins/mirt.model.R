loads <- cbind(Early = rep(1:0, each = 4), Late = rep(0:1, each = 4))
fits <- list(
  mirt(maths, mirt.model("A = 1-8\nCONSTRAIN = (2-4, a1)\nPRIOR = (1-8, a1, lnorm, 0, 0.5)"), technical = few),
  mirt(maths, mirt.model(loads, COV = diag(2) == 0), quadpts = 7, technical = few),
  mirt(maths, mirt.model("A = M1PTI1-M1PTI7, M1PTI11\nMEAN = A", itemnames = maths), technical = few),
  multipleGroup(maths, mirt.model("A = 1-8\nCONSTRAINB = (1-4, a1)"), pupils$sex, technical = few)
)
