/* Copyright (C) 2019-2021 Somebody Else. */
void theirs(void) { hipInit(0); }
