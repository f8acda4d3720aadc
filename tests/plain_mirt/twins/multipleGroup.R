country <- pupils$country
described <- itemstats(maths, group = country)
apart <- multipleGroup(maths, 1, country, SE = TRUE)
scalar <- multipleGroup(
  maths, 1, country, invariance = c("slopes", "intercepts", "free_means", "free_var"), optimizer = "NR", verbose = FALSE
)
anchored <- multipleGroup(maths, 1, country, invariance = c(colnames(maths)[1:3], "free_mean", "free_var"), SE = TRUE)
tables <- list(
  anova(scalar, anchored, apart), coef(anchored, printSE = TRUE), coef(scalar, simplify = TRUE), summary(scalar),
  residuals(scalar), M2(apart), itemfit(apart), fscores(apart), fscores(apart, method = "EAPsum", full.scores = FALSE),
  fscores(extract.group(scalar, "Japan")), length(extract.mirt(apart, "time"))
)
free <- names(wald(anchored))
tests <- list(wald(anchored), wald(anchored, c(paste(free[1], "=", free[3]), paste(free[2], "= 1"))))
curves <- list(
  plot(apart, type = "trace", which.items = 2:3), plot(apart, type = "info"), plot(apart, type = "SE"),
  plot(apart, type = "RE"), plot(apart, type = "itemscore"), plot(apart, type = "gen.difficulty"),
  itemplot(apart, 4, type = "info"), itemplot(apart, 4, type = "RE")
)

start <- multipleGroup(maths, 1, country, pars = "values")
pairs <- multipleGroup(maths, 1, country, constrain = list(start$parnum[start$name == "d" & start$item == "M1PTI2"]))
held <- multipleGroup(
  maths, 1, country, pars = mod2values(anchored), TOL = NaN, SE = TRUE,
  invariance = c(colnames(maths)[1:3], "free_means", "free_var")
)
booklets <- maths
booklets[country == "Japan", 1] <- booklets[country != "Japan", 8] <- NA
vertical <- multipleGroup(booklets, 1, country, invariance = colnames(maths)[c(1, 4, 8)], technical = few)
waves <- multipleGroup(
  maths, "A = 1-8\nFREE[w1, w2] = (GROUP, MEAN_1)\nCONSTRAINB[w1, w2] = (GROUP, MEAN_1)", pupils$wave,
  invariance = colnames(maths)
)
stochastic <- multipleGroup(
  maths, "A = 1-4\nB = 5-8", country, invariance = c("slopes", "intercepts", "free_var"), method = "MHRM",
  draws = 50, technical = short
)
histogram <- multipleGroup(maths, 1, country, dentype = "empiricalhist", invariance = colnames(maths), technical = few)
density <- plot(histogram, type = "empiricalhist", npts = 20)

set.seed(8)
mixture <- multipleGroup(maths, 1, dentype = "mixture-2", GenRandomPars = TRUE, nruns = 2, technical = few)
classes <- list(
  fscores(mixture, method = "classify"), summary(mixture), coef(mixture, simplify = TRUE), itemfit(mixture),
  plot(mixture, type = "trace"), extract.group(mixture, group = "MIXTURE_2")
)
floor <- multipleGroup(
  maths, "A = 1-8\nSTART[MIXTURE_1] = (GROUP, MEAN_1, -20)\nFIXED[MIXTURE_1] = (GROUP, MEAN_1), (1-8, a1), (1-8, d)",
  dentype = "mixture-2", technical = list(customTheta = matrix(c(-20, -4:4)), NCYCLES = 6)
)
