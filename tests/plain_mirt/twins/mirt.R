counts <- expand.table(LSAT6)
described <- itemstats(maths)
key <- c(1, 4, 5, 2, 3, 1)
raw <- SAT12[1:6]
raw[raw == 8] <- NA
scored <- key2binary(raw, key = key)

base <- mirt(maths, 1, SE = TRUE)
errors <- list(
  vcov(mirt(maths[, 1:4], 1, SE = TRUE, SE.type = "SEM")),
  vcov(mirt(maths[, 1:4], 1, SE = TRUE, SE.type = "Richardson"))
)
tables <- list(
  coef(base, printSE = TRUE), coef(base, simplify = TRUE, IRTpars = TRUE), summary(base),
  residuals(base), itemfit(base), personfit(base), M2(base), fscores(base, full.scores = FALSE),
  fscores(base, method = "EAPsum", full.scores = FALSE),
  empirical_rxx(fscores(base, full.scores.SE = TRUE)), length(extract.mirt(base, "time"))
)
theta <- matrix(-3:3)
information <- list(testinfo(base, theta), iteminfo(extract.item(base, 2), theta))
set.seed(5)
band <- plot(base, MI = 40, npts = 9)
curves <- list(
  plot(base, type = "trace", facet_items = FALSE), plot(base, type = "info"), plot(base, type = "SE"),
  plot(base, type = "itemscore"), itemplot(base, 2, type = "score")
)

guessing <- mirt(maths, "A = 1-8\nPRIOR = (8, g, norm, -2, 1)", itemtype = c(rep("2PL", 7), "3PL"), technical = few)
known_guess <- mirt(maths, 1, guess = 0.05, technical = few)
asymmetric <- mirt(maths, "A = 1-8\nFIXED = (1-8, g), (1-8, u)", itemtype = "5PL", technical = few)
ideal <- mirt(maths, 1, itemtype = "ideal", technical = few)
ordinal <- list(
  mirt(Science, 1, "gpcm", technical = few), mirt(Science, 1, "grsm", technical = few),
  mirt(Science, 1, "ggum", technical = few), mirt(Science, 1, "monopoly", technical = few),
  mirt(Science, 1, "ULL", technical = few), mirt(Science, 1, "hcm", technical = few)
)
partial_credit <- mirt(Science, 1, "gpcm")
collapsed <- M2(partial_credit, type = "C2")
mixed_codes <- cbind(raw[1:2], scored[, 3:6])
nominal <- mirt(mixed_codes, 1, c(rep("nominal", 2), rep("2PL", 4)), technical = few)
nested <- mirt(mixed_codes, 1, c(rep("2PLNRM", 2), rep("2PL", 4)), key = key, technical = few)

start <- mirt(maths, 1, itemtype = "Rasch", pars = "values")
one_slope <- mirt(maths, 1, constrain = list(start$parnum[start$name == "a1"]))
comparison <- anova(one_slope, base)
weighted <- mirt(maths, 1, survey.weights = 0.5 + pupils$age)

two <- mirt(maths, 2, optimizer = "NR", TOL = 0.01, quadpts = 9)
rotated <- list(
  summary(two, rotate = "oblimin", suppress = 0.25), plot(two, rotate = "oblimin", npts = 5),
  itemplot(two, 3, rotate = "oblimin", npts = 5), itemplot(two, 3, type = "infocontour", npts = 5)
)
quasi <- mirt(maths, 2, method = "QMCEM", optimizer = "NR", TOL = 0.05, quadpts = 200)
stochastic <- mirt(maths, "A = 1-4\nB = 5-8\nCOV = A*B", method = "MHRM", draws = 50, technical = short)
product <- mirt(maths, "A = 1-8\n(A*A) = 1-3", technical = few)

histogram <- mirt(maths, 1, dentype = "empiricalhist", technical = few)
smooth <- mirt(maths, 1, dentype = "Davidian-3", technical = few)
densities <- list(
  plot(histogram, type = "empiricalhist"), plot(smooth, type = "Davidian"),
  fscores(smooth, use_dentype_estimate = TRUE), itemfit(smooth, use_dentype_estimate = TRUE)
)

regression <- list(
  mirt(maths, 1, "Rasch", covdata = pupils, formula = ~ country + age, SE = TRUE, technical = few),
  mirt(maths, 1, "2PL", covdata = pupils, formula = ~sex, technical = few),
  mirt(
    maths, "A = 1-4\nB = 5-8", "Rasch", covdata = pupils, formula = list(A = ~ sex + age, B = ~sex),
    quadpts = 21, technical = few
  )
)
design <- data.frame(part = factor(rep(c("late", "early"), 4), c("late", "early")), row.names = colnames(maths))
components <- list(
  mirt(maths, 1, "Rasch", item.formula = ~ 0 + part, itemdesign = design, SE = TRUE),
  mirt(maths, 1, "Rasch", item.formula = ~ 0 + part, itemdesign = design[3:8, , drop = FALSE]),
  mirt(
    maths, "A = 1-2, 5-8\nB = 3-8", rep(c("Rasch", "PC1PL"), each = 4), itemdesign = design[5:8, , drop = FALSE],
    item.formula = list(A ~ 0 + part, B ~ 0 + part), quadpts = 7, technical = few
  )
)

slopes <- matrix(c(1, 1.5, 2))
set.seed(1)
binary <- simdata(slopes, c(-1, 0, 1), 20, itemtype = "2PL", mu = 0.5, sigma = matrix(2))
set.seed(2)
placed <- simdata(slopes, c(-1, 0, 1), 7, itemtype = "2PL", Theta = theta)
set.seed(3)
graded <- simdata(slopes, cbind(c(1, 2, 1), c(0, NA, -1)), 7, itemtype = "graded", Theta = theta)
set.seed(4)
conjunctive <- simdata(matrix(1, 2, 2), rbind(c(0, NA), c(1, 2)), 20, itemtype = c("dich", "partcomp"))
