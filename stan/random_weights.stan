// RWLLTM and RWOSLM, and any model with person parameters regressed on external measures.
//
// A person's parameters (ability, then the deviations of the random weights) are root * z with
// z standard normal. The sampler moves not z but `residual`: z standardised by a normal
// approximation to its posterior given everything else. That is an exact change of variables,
// after which the SDs and effects can move without dragging every person along.
data {
  int<lower=1> N;                          // people, sorted by set
  int<lower=1> J;                          // items
  int<lower=1> P;                          // effects
  int<lower=0> K;                          // random weights
  int<lower=0> X;                          // external measures
  int<lower=1> F;                          // forms
  array[F] matrix[J, P] design;            // (-W, V) of each form
  array[F] matrix[J, K + 1] person_design; // ones, then the columns whose weights vary
  int<lower=1> S;                          // sets of people with one form and like information
  array[S] int<lower=1, upper=F> form;
  array[S + 1] int<lower=1> first_person;  // where each set starts, then N + 1
  matrix[J, N] against;                    // -1 if correct, 1 if wrong, 0 if not answered
  matrix[X, N] measures;                   // standardised
  real<lower=0> fixed_ability_sd;          // 0 to estimate it
  vector<lower=0>[P + (K + 1) * X] prior_sd;
  real<lower=0> prior_sd_scale;
  real<lower=0> prior_lkj;
  // A rough posterior, which changes the sampler's coordinates and not the model.
  vector[P + (K + 1) * X] effect_centre;
  matrix[P + (K + 1) * X, P + (K + 1) * X] effect_root;
  vector<lower=0>[K + (fixed_ability_sd == 0)] scale_unit;
  array[S] vector<lower=0>[J] information; // p * (1 - p) of each item, averaged over the set
  matrix[K + 1, N] working_score;
}
transformed data {
  array[S] matrix[K + 1, J] weighted;
  array[S] matrix[K + 1, K + 1] precision;
  for (s in 1:S) {
    weighted[s] = diag_post_multiply(person_design[form[s]]', information[s]);
    precision[s] = weighted[s] * person_design[form[s]];
  }
  matrix[K + 1, K + 1] identity = identity_matrix(K + 1);
  vector[K] lkj_power;                     // LKJ's density is a product of powers of L's diagonal
  for (k in 1:K) {
    lkj_power[k] = K - k + 2 * prior_lkj - 2;
  }
  // Matrices that put the SDs and L in their places beside ability's.
  int n_scales = K + (fixed_ability_sd == 0);
  matrix[K + 1, K + 1] corner = rep_matrix(0, K + 1, K + 1);
  corner[1, 1] = 1;
  matrix[K + 1, K] place_weights = rep_matrix(0, K + 1, K);
  matrix[K + 1, n_scales] place_scales = rep_matrix(0, K + 1, n_scales);
  for (k in 1:K) {
    place_weights[k + 1, k] = 1;
    place_scales[k + 1, k] = 1;
  }
  if (fixed_ability_sd == 0) {
    place_scales[1, n_scales] = 1;
  }
  // And two that fold the slopes into a matrix.
  matrix[K + 1, rows(prior_sd)] slope_row = rep_matrix(0, K + 1, rows(prior_sd));
  matrix[rows(prior_sd), X] slope_column = rep_matrix(0, rows(prior_sd), X);
  for (x in 1:X) {
    for (k in 1:(K + 1)) {
      slope_row[k, P + (x - 1) * (K + 1) + k] = 1;
      slope_column[P + (x - 1) * (K + 1) + k, x] = 1;
    }
  }
}
parameters {
  vector[P + (K + 1) * X] effect_raw;
  vector[n_scales] scale_raw;
  cholesky_factor_corr[K] L;
  matrix[K + 1, N] residual;
}
transformed parameters {
  // The P effects, then the slopes of the person parameters on each measure.
  vector[P + (K + 1) * X] effect = effect_centre + effect_root * effect_raw;
  // SDs with a sign, ability's last if it is free. The priors are symmetric, so the signs change
  // nothing, and an SD near zero has none of the long tail that its logarithm would have.
  vector[n_scales] scale = scale_unit .* scale_raw;
  matrix[K + 1, K + 1] root = diag_pre_multiply(place_scales * scale + fixed_ability_sd * corner[:, 1],
                                                place_weights * L * place_weights' + corner);
}
model {
  // This is written in whole-matrix operations that `stanc --O1` keeps as plain arrays of numbers
  // and Eigen vectorises. After a change, check that `--debug-mem-patterns` still says SoA.
  effect ~ normal(0, prior_sd);
  scale ~ cauchy(0, prior_sd_scale);
  if (K > 1) {
    target += dot_product(lkj_power, log(diagonal(L)));
  }
  matrix[K + 1, X] slope = slope_row * diag_pre_multiply(effect, slope_column);
  for (s in 1:S) {
    int first = first_person[s];
    int last = first_person[s + 1] - 1;
    int n = last - first + 1;
    vector[J] easiness = design[form[s]] * effect[1:P];
    // Given the rest, z is roughly normal with covariance shrink' * shrink.
    matrix[K + 1, K + 1] shrink = inverse(cholesky_decompose(root' * precision[s] * root + identity));
    matrix[K + 1, K + 1] pull = shrink * root';
    matrix[K + 1, n] shifted = residual[:, first:last] + pull * working_score[:, first:last]
                               + rep_matrix(-pull * (weighted[s] * easiness), n);
    if (X > 0) {
      shifted = shifted - pull * precision[s] * slope * measures[:, first:last];
    }
    matrix[K + 1, n] z = shrink' * shifted;
    target += -0.5 * sum(square(z)) + n * sum(log(diagonal(shrink)));
    matrix[J, n] logits = (person_design[form[s]] * root) * z + rep_matrix(easiness, n);
    if (X > 0) {
      logits = logits + person_design[form[s]] * slope * measures[:, first:last];
    }
    // Bernoulli-logit, up to a constant. In one line stanc would call the slower log1p_exp.
    matrix[J, n] inverse_probability = 1 + exp(against[:, first:last] .* logits);
    target += -sum(log(inverse_probability));
  }
}
