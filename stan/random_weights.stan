// general.stan for random weights, regressions on measures, and people with orders of their own.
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
  int<lower=0, upper=J> E;                 // J with item residuals, else 0
  int<lower=1> S;                          // sets of people with like information
  array[S + 1] int<lower=1> first_person;  // where each set starts, then N + 1
  matrix[X, N] measures;                   // standardised
  // Either each set has one form,
  int<lower=0, upper=1> by_form;
  array[by_form * S] matrix[J, P] design;
  array[by_form * S] matrix[J, K + 1] person_design; // ones, then the columns whose weights vary
  matrix[J, by_form * N] against;          // -1 if correct, 1 if wrong, 0 if not answered
  // or a sparse matrix turns (item easinesses, effects, people) into each response's logit against.
  matrix[J, P] common_design;              // the part that is the same on every form
  int<lower=0> n_responses;
  int<lower=0> n_entries;
  vector[n_entries] entry;
  array[n_entries] int entry_column;
  array[n_responses + 1] int first_entry;
  real<lower=0> fixed_ability_sd;          // 0 to estimate it
  vector<lower=0>[P + (K + 1) * X] prior_sd;
  real<lower=0> prior_sd_scale;
  real<lower=0> prior_residual_scale;
  real<lower=0> prior_lkj;
  // A rough posterior, which changes the sampler's coordinates and not the model.
  vector[P + (K + 1) * X] effect_centre;
  matrix[P + (K + 1) * X, P + (K + 1) * X] effect_root;
  matrix[P + (K + 1) * X, E] effect_follow;
  matrix[J, E] item_rotation;
  vector[E] item_score;
  vector<lower=0>[E] item_information;
  vector<lower=0>[K + (fixed_ability_sd == 0)] scale_unit;
  real<lower=0> tau_unit;
  array[S] matrix[K + 1, K + 1] precision; // of a person's parameters, from the responses
  array[S] matrix[K + 1, P] effect_cross;  // the same between them and the effects
  array[S] matrix[K + 1, J] item_cross;    // and the item residuals
  matrix[K + 1, N] working_score;
}
transformed data {
  matrix[E, E > 0] each_item = rep_matrix(1, E, E > 0);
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
  vector[E] item_raw;
  vector[E > 0] tau_raw;
  vector[n_scales] scale_raw;
  cholesky_factor_corr[K] L;
  matrix[K + 1, N] residual;
}
transformed parameters {
  vector[E > 0] tau = tau_unit * tau_raw;
  vector[E] item_sd = each_item * tau;
  vector[E] item_precision = 1 + square(item_sd) .* item_information;
  vector[E] item_z = (item_sd .* item_score + item_raw .* sqrt(item_precision)) ./ item_precision;
  vector[J] item_residual = item_rotation * (item_sd .* item_z);
  // The P effects, then the slopes of the person parameters on each measure.
  vector[P + (K + 1) * X] effect = effect_centre + effect_root * effect_raw + effect_follow * (item_sd .* item_z);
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
  tau ~ normal(0, prior_residual_scale);
  target += -0.5 * dot_self(item_z) - 0.5 * sum(log(item_precision));
  if (K > 1) {
    target += dot_product(lkj_power, log(diagonal(L)));
  }
  matrix[K + 1, X] slope = slope_row * diag_pre_multiply(effect, slope_column);
  matrix[K + 1, (1 - by_form) * N] own;
  for (s in 1:S) {
    int first = first_person[s];
    int last = first_person[s + 1] - 1;
    int n = last - first + 1;
    // Given the rest, z is roughly normal with covariance shrink' * shrink.
    matrix[K + 1, K + 1] shrink = inverse(cholesky_decompose(root' * precision[s] * root + identity));
    matrix[K + 1, K + 1] pull = shrink * root';
    matrix[K + 1, n] shifted = residual[:, first:last] + pull * working_score[:, first:last]
                               + rep_matrix(-pull * (effect_cross[s] * effect[1:P] + item_cross[s] * item_residual), n);
    if (X > 0) {
      shifted = shifted - pull * precision[s] * slope * measures[:, first:last];
    }
    matrix[K + 1, n] z = shrink' * shifted;
    target += -0.5 * sum(square(z)) + n * sum(log(diagonal(shrink)));
    matrix[K + 1, n] persons = root * z;
    if (X > 0) {
      persons = persons + slope * measures[:, first:last];
    }
    if (by_form) {
      matrix[J, n] logits = person_design[s] * persons + rep_matrix(design[s] * effect[1:P] - item_residual, n);
      // Bernoulli-logit, up to a constant. In one line stanc would call the slower log1p_exp.
      matrix[J, n] inverse_probability = 1 + exp(against[:, first:last] .* logits);
      target += -sum(log(inverse_probability));
    } else {
      own[:, first:last] = persons;
    }
  }
  if (!by_form) {
    vector[J + P + (K + 1) * N] parts;
    parts[1:J] = common_design * effect[1:P] - item_residual;
    parts[(J + 1):(J + P)] = effect[1:P];
    parts[(J + P + 1):] = to_vector(own);
    vector[n_responses] inverse_probability = 1 + exp(csr_matrix_times_vector(n_responses, rows(parts), entry, entry_column, first_entry, parts));
    target += -sum(log(inverse_probability));
  }
}
