# Writes lme4's verbal aggression responses, and their dummy-coded design, into a folder.
setwd(commandArgs(trailingOnly = TRUE))
long <- lme4::VerbAgg
write.csv(tapply(as.integer(long$r2 == "Y"), long[c("id", "item")], identity), "responses.csv")
items <- long[!duplicated(long$item), ]
rownames(items) <- items$item
write.csv(model.matrix(~ 0 + situ + btype + mode, items), "weights.csv")
