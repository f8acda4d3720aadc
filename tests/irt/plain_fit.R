# Everything that a fit offers, from mirt's own functions. Tables list groups first, then items.

plain_fit <- function(responses, group, types, prior) {
  model <- if (prior) "F1 = 1-8\nPRIOR = (3, g, norm, -1.5, 0.5)" else 1
  several <- nlevels(group) > 1
  mod <- if (several) {
    anchors <- c("q1", "q4", "q6", "free_means", "free_var")
    multipleGroup(responses, model, group, types, anchors, SE = TRUE, verbose = FALSE)
  } else {
    mirt(responses, model, types, SE = TRUE, verbose = FALSE)
  }
  numbers <- function(x) unname(data.matrix(as.data.frame(unclass(x))))
  stack <- function(values, f) do.call(rbind, lapply(values, f))
  per_group <- function(result) if (several) result else list(result)
  groups <- seq_len(nlevels(group))
  item_of <- function(j, g) if (several) extract.item(mod, j, g) else extract.item(mod, j)
  per_item <- function(f) stack(groups, function(g) stack(1:8, function(j) f(item_of(j, g), j)))
  parameters <- function(...) stack(per_group(coef(mod, ...)), function(parts) {
    stack(1:8, function(j) {
      shown <- grepl("^(a|a1|b|d|[bd][1-9])$", colnames(parts[[j]]))
      t(parts[[j]][, shown | (colnames(parts[[j]]) %in% c("g", "logit(g)") & types[j] == "3PL")])
    })
  })
  distributions <- stack(per_group(coef(mod, printSE = TRUE)), function(x) c(t(x$GroupPars)))

  theta <- matrix(c(-2.5, 0, 1.25))
  lowest <- extract.mirt(mod, "mins")
  expected <- function(item, j, at = theta) expected.item(item, at, min = lowest[j])
  eap <- fscores(mod, full.scores.SE = TRUE)
  complete <- table(group[complete.cases(responses)])
  s_x2 <- per_group(itemfit(mod, na.rm = anyNA(responses)))
  totals <- per_group(fscores(mod, "EAPsum", full.scores = FALSE, na.rm = anyNA(responses)))
  q3 <- stack(groups, function(g) {
    residual <- sapply(1:8, function(j) {
      rows <- group == levels(group)[g]
      responses[rows, j] - expected(item_of(j, g), j, matrix(eap[rows, 1]))
    })
    r <- if (several) cor(residual, use = "pairwise") else residuals(mod, "Q3", verbose = FALSE)
    r[lower.tri(r)]
  })
  reliability <- stack(groups, function(g) {
    variance <- distributions[g, 2]
    average <- function(f) {
      weighted <- function(x) f(matrix(x)) * dnorm(x, distributions[g, 1], sqrt(variance))
      integrate(weighted, -12, 12, rel.tol = 1e-11)$value
    }
    total <- function(x, f) Reduce(`+`, lapply(1:8, function(j) f(item_of(j, g), x)))
    true_score <- function(x) total(x, expected.item)
    error <- function(x) total(x, function(item, x) expected.item(item, x, include.var = TRUE)$VAR)
    true_variance <- average(function(x) true_score(x)^2) - average(true_score)^2
    c(
      true_variance / (true_variance + average(error)),
      average(function(x) total(x, iteminfo) / (total(x, iteminfo) + 1 / variance)),
      empirical_rxx(eap[group == levels(group)[g], ])
    )
  })
  methods <- c(EAP = "EAP", MAP = "MAP", WLE = "WLE", ML = "ML")
  scores <- lapply(methods, function(m) numbers(fscores(mod, m, full.scores.SE = TRUE)))
  # On a multigroup fit with missing answers, mirt's WLE is right only group by group.
  for (g in if (anyNA(responses)) groups) {
    wle <- fscores(extract.group(mod, g), "WLE", full.scores.SE = TRUE)
    scores$WLE[group == levels(group)[g], ] <- numbers(wle)
  }
  set.seed(7)
  list(
    plausible = do.call(cbind, fscores(mod, plausible.draws = 2)),
    intervals = parameters(),
    errors = parameters(printSE = TRUE)[, 2],
    classical = parameters(IRTpars = TRUE, printSE = TRUE),
    groups = distributions,
    statistics = sapply(c("logLik", "nest", "AIC", "BIC"), function(x) extract.mirt(mod, x)),
    m2 = unlist(M2(mod, calcNull = FALSE, CI = 0.95)),
    scores = scores,
    sum_scores = stack(totals, function(table) numbers(table)[, 1:4]),
    probability = per_item(function(item, j) matrix(probtrace(item, theta))),
    item = per_item(function(item, j) cbind(expected(item, j), iteminfo(item, theta))),
    test = stack(groups, function(g) {
      g <- if (several) g
      cbind(expected.test(mod, theta, group = g), testinfo(mod, theta, group = g))
    }),
    s_x2 = stack(groups, function(g) cbind(numbers(s_x2[[g]])[, -1], complete[[g]])),
    infit = stack(per_group(itemfit(mod, "infit")), function(table) numbers(table)[, -1]),
    person = numbers(personfit(mod)),
    q3 = q3,
    reliability = reliability
  )
}
